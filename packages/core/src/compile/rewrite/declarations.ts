import { evaluate } from './evaluate.js';
import {
  closing,
  depthChange,
  errorAt,
  isName,
  itemsOf,
  spell,
  type Token,
  untranslatable,
} from './tokens.js';

// These passes translate what OpenCL C adds to C's declarations: attributes, kernels and `__local`.

/** The block size that `reqd_work_group_size` fixes, by the kernel's name. */
export type RequiredBlocks = Record<string, [number, number, number]>;

const KEPT_ATTRIBUTES = /^(aligned|packed|reqd_work_group_size)$/;
/** They change no result. */
const DROPPED_ATTRIBUTES =
  /^(always_inline|const|noinline|nosvm|opencl_unroll_hint|overloadable|pure|unused|vec_type_hint|work_group_size_hint)$/;

const isLocal = (token?: Token) => token?.text === '__local' || token?.text === 'local';
const tokensAt = (where: Token, ...texts: string[]) => texts.map((text) => ({ ...where, text }));

/** Leaves one attribute in each `__attribute__`. NVRTC would ignore one that it does not know. */
export function withKnownAttributes(tokens: Token[]): Token[] {
  const output: Token[] = [];
  for (let i = 0; i < tokens.length; i++) {
    const token = tokens[i] as Token;
    if (!/^__attribute(__)?$/.test(token.text)) {
      output.push(token);
      continue;
    }
    for (const [first, ...rest] of itemsOf(tokens, i + 2)) {
      const name = first?.text.replace(/^__(.*)__$/, '$1');
      if (!name || DROPPED_ATTRIBUTES.test(name)) continue;
      // With no number, the alignment is the largest of any type, which differs.
      if (!KEPT_ATTRIBUTES.test(name) || (name === 'aligned' && rest.length === 0))
        throw untranslatable(token, `__attribute__((${name}))`);
      output.push(...tokensAt(token, '__attribute__', '(', '(', name), ...rest, ...tokensAt(token, ')', ')'));
    }
    i = closing(tokens, i + 1);
  }
  return output;
}

/** Makes each kernel a `__global__` function, and notes its required block size in `blocks`. */
export function withCudaKernels(tokens: Token[], blocks: RequiredBlocks): Token[] {
  const output: Token[][] = [];
  for (let start = 0, i = 0; i < tokens.length; i++) {
    const { text } = tokens[i] as Token;
    if (text !== ';' && text !== '{' && i < tokens.length - 1) continue;
    const head = tokens.slice(start, i + 1);
    const isKernel = head.some((token) => token.text === '__kernel' || token.text === 'kernel');
    if (text === '{') i = closing(tokens, i);
    output.push(isKernel ? kernelHead(head, blocks) : head, tokens.slice(start + head.length, i + 1));
    start = i + 1;
  }
  return output.flat();
}

/** `given` is a kernel's declaration, up to and including the `{` or `;`. */
function kernelHead(given: Token[], blocks: RequiredBlocks): Token[] {
  const head = [...given];
  const required = head.findIndex(({ text }) => text === 'reqd_work_group_size');
  const block = required < 0 ? undefined : blockOf(head, required);
  if (block) head.splice(required - 3, closing(head, required - 2) - required + 4);
  const keyword = head.findIndex(({ text }) => text === '__kernel' || text === 'kernel');
  const open = head.findIndex(({ text }, i) => text === '(' && i > keyword);
  const [marker, name] = [head[keyword] as Token, head[open - 1]];
  if (!name || !isName(name.text))
    throw errorAt(marker, `${marker.text} must start the declaration of a function`);
  if (block) blocks[name.text] = block;

  const prologue = tokensAt(name, 'opencl::leave_if_surplus', '(', ')', ';');
  const parameters = itemsOf(head, open).flatMap((parameter, index) => {
    const comma = index > 0 ? tokensAt(parameter[0] ?? name, ',') : [];
    const local = parameter.find(isLocal);
    if (!local) return [...comma, ...parameter];
    if (parameter.some(({ text }) => text === '[' || text === '('))
      throw untranslatable(local, `the __local array parameter "${spell(parameter)}"`);
    const offset = `opencl_local_${index}`;
    prologue.push(...parameter, ...tokensAt(local, '=', offset, ';'));
    return [...comma, ...tokensAt(local, 'opencl::local_pointer', offset)];
  });
  const bounds = block ? ` __launch_bounds__(${block[0] * block[1] * block[2]})` : '';
  head[keyword] = { ...marker, text: `__global__${bounds}` };
  const rest = head.slice(closing(head, open));
  return [...head.slice(0, open + 1), ...parameters, ...rest, ...(rest.at(-1)?.text === '{' ? prologue : [])];
}

function blockOf(head: Token[], attribute: number): [number, number, number] {
  const where = head[attribute] as Token;
  const sizes = itemsOf(head, attribute + 1);
  if (sizes.length !== 3 || sizes.flat().some(({ text }) => isName(text)))
    throw untranslatable(where, 'a reqd_work_group_size that is not three integers');
  return sizes.map((size) => Number(evaluate(size, where))) as [number, number, number];
}

/** `__local` becomes `__shared__` where it declares memory, and goes where it says what a pointer points to. */
export function withSharedMemory(tokens: Token[]): Token[] {
  const brackets: string[] = [];
  return tokens.flatMap((token, i) => {
    if (depthChange(token) > 0) brackets.push(token.text);
    if (depthChange(token) < 0) brackets.pop();
    if (!isLocal(token)) return token;
    // In round brackets it belongs to a parameter or a cast.
    return brackets.at(-1) !== '(' && declaresMemory(tokens, i) ? { ...token, text: '__shared__' } : [];
  });
}

function declaresMemory(tokens: Token[], qualifier: number): boolean {
  const where = tokens[qualifier] as Token;
  let start = qualifier;
  while (isName(tokens[start - 1]?.text)) start--;
  if (tokens[start - 1]?.text === '*') throw untranslatable(where, 'a pointer that is itself __local');

  const pointers = [false];
  let inInitializer = false;
  for (let i = start; i < tokens.length && tokens[i]?.text !== ';'; i++) {
    const { text } = tokens[i] as Token;
    if (text === 'typedef') throw untranslatable(where, '__local in a typedef');
    if (text === '{' && tokens[i - 1]?.text === ')' && !inInitializer && pointers[0]) break; // A function's body.
    const startsDeclarator = text === '(' && tokens[i + 1]?.text === '*';
    if (!inInitializer && (text === '*' || startsDeclarator)) pointers[pointers.length - 1] = true;
    if (text === ',') pointers.push(false);
    if (text === ',' || text === '=') inInitializer = text === '=';
    if (depthChange(tokens[i] as Token) > 0) i = closing(tokens, i);
  }
  if (pointers.includes(true) && pointers.includes(false))
    throw untranslatable(where, 'one __local declaration of both pointers and memory');
  return !pointers[0];
}
