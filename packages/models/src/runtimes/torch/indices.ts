// Finds the inputs that a package with no record uses as indices. Its kernels assert that each index is in range, but
// a failed assertion loses a CUDA device, and on the CPU can end the process. So the same is checked before the run.
//
// A kernel's source, in C++ or Triton, is a list of assignments such as `tmp4 = tl.where(tmp3, tmp2, tmp0)`.

import { pace } from '#support';
import { type IndexRange, narrowest } from '../../signature.js';
import type { SourceInput, WrapperSource } from './wrapper-source.js';

const KERNEL = /^\s*(?:def|extern "C"[^(\n]*void) +((?:triton|cpp_fused)\w*)\(([^)]*)\)/gm;
const CALL = /^\s*(?:call_)?((?:triton|cpp_fused)\w*)\((.*)\);$/gm;
const ASSIGNMENT = /^\s*(?:auto )?(tmp\d+) = (.*?);?$/;
const ASSERTION = /"index out of bounds: (?:0 <= )?(tmp\d+) < (\d+)L*"/;
const LOAD =
  /^(?:tl\.load\(|at::vec::\S+::loadu\()?(in_ptr\d+)(?: \+ |\[)(?:static_cast<int64_t>)?\((.*?)\)(?:\]|\)*$|\)*, |\)+\.to)/;

/** Forms that give the value of one operand. */
const SAME =
  /^(?:[\w:]+(?:<.*>)?\(|tl\.broadcast_to\()?(tmp\d+|-?\d+L*)(?:\.to\(tl\.int(?:32|64)\)|(?:, \[.*\])?\))?$/;
const CAST =
  /^(?:tmp|-?\d|tl\.broadcast_to|int64_t|(?:static_cast|c10::convert|at::vec::\w+)<int(?:32|64)_t\b)/;

/** Vectorised C++ copies an index to an array, and from there to a vector, each in a lambda of several lines. */
const LANE_COPY =
  /=\s+\[&\]\s+\{[^;]*;\s+(?:(tmp\d+)\.store\(tmpbuf|#pragma[^{]*\{\s+tmpbuf\[\w+\] = static_cast<int64_t>\((tmp\d+)\[\w+\]\);)/g;

/** A load from a kernel's parameter that reaches an assertion, or any other load. */
interface Use {
  parameter: string;
  /** Where it loads from, such as `x2 + ks1*x0`. */
  position: string;
  range?: IndexRange;
}

/** The range of each input that is an index as a whole, by its variable. */
export async function findIndexedInputs(
  { inputs, body }: WrapperSource,
  kernelSource: string,
): Promise<Map<string, IndexRange>> {
  const integers = inputs.filter(({ typeName }) => typeName.includes('int'));
  const uses = new Map(integers.map(({ variable }) => [variable, [] as Use[]]));
  if (integers.length === 0) return new Map();

  const kernels = new Map<string, RegExpExecArray>();
  for (const kernel of kernelSource.matchAll(KERNEL)) {
    await pace();
    kernels.set(kernel[1] as string, kernel);
  }
  const starts = [...kernels.values()].map(({ index }) => index).sort((a, b) => a - b);
  for (const [, name = '', list = ''] of body.matchAll(CALL)) {
    await pace();
    const kernel = kernels.get(name);
    const given = argumentsOf(list);
    if (!kernel || !given.some((variable) => uses.has(variable))) continue;
    const parameters = (kernel[2] as string).split(',').map((parameter) => /(\w+)\s*$/.exec(parameter)?.[1]);
    const end = starts.find((start) => start > kernel.index);
    for (const use of usesIn(kernelSource.slice(kernel.index, end)))
      uses.get(given[parameters.indexOf(use.parameter)] ?? '')?.push(use);
  }
  return new Map(
    integers.flatMap((input) => {
      const range = rangeOf(input, uses.get(input.variable) ?? []);
      return range ? [[input.variable, range] as const] : [];
    }),
  );
}

/** The variables of a call, without the casts that C++ kernels need. */
function argumentsOf(list: string): string[] {
  let flat = list.replace(/\([\w :]+\*\)\((\w+)\.data_ptr\(\)\)/g, '$1');
  for (const nested = /\([^()]*\)/; nested.test(flat); ) flat = flat.replace(nested, '_');
  return flat.split(', ');
}

/** An input that is read from a column onwards may hold other things beside indices. */
function rangeOf({ axes }: SourceInput, uses: readonly Use[]): IndexRange | undefined {
  const termsOf = ({ position }: Use) => position.split(' + ');
  if (uses.some((use) => termsOf(use).some((term) => /^[1-9]\d*L*$/.test(term)))) return undefined;
  const isOneValue = axes.every(({ size }) => size === 1);
  const isWhole = (use: Use) => isOneValue || termsOf(use).some((term) => /^[xyzr]\d[\d_]*$/.test(term));
  return narrowest(uses.filter(isWhole).flatMap(({ range }) => range ?? []));
}

/** Writes each variable out in terms of the loads, which are `@0`, `@1` and so on, and compares what is asserted. */
function usesIn(source: string): Use[] {
  const uses: Use[] = [];
  const values = new Map<string, string>();
  const lookUp = (operand: string) =>
    operand.startsWith('tmp') ? (values.get(operand) ?? '?') : operand.replace(/L+$/, '');
  for (const line of source.replace(LANE_COPY, '= $1$2;\n').split('\n')) {
    const [, variable, expression = ''] = ASSIGNMENT.exec(line) ?? [];
    const [, parameter, position = ''] = LOAD.exec(expression) ?? [];
    if (variable && parameter) values.set(variable, `@${uses.push({ parameter, position }) - 1}`);
    else if (variable) values.set(variable, writeOut(expression, lookUp));

    const [, index, size] = ASSERTION.exec(line) ?? [];
    const asserted = index ? lookUp(index) : '';
    const [load, at] = /@(\d+)/.exec(asserted) ?? [];
    const use = uses[Number(at)];
    const countsBack = asserted === `((${load}<0)?(${load}+${size}):${load})`;
    if (use && (countsBack || asserted === load))
      uses.push({ ...use, range: { min: countsBack ? -Number(size) : 0, max: Number(size) - 1 } });
  }
  return uses;
}

/** Gives `?` for anything but the few forms that an index passes through. */
function writeOut(expression: string, lookUp: (operand: string) => string): string {
  const match = (pattern: RegExp) => pattern.exec(expression)?.slice(1).map(lookUp);
  const [same] =
    (CAST.test(expression) && match(SAME)) || match(/^tl\.full\(\[.*\], (-?\d+), tl\.int\d+\)$/) || [];
  const binary = match(/^(?:[\w():<>,]+\()?(tmp\d+) ([+<]) (tmp\d+|0)\)?$/);
  const choice =
    match(/^(tmp\d+) \? (tmp\d+) : (tmp\d+)$/) ??
    match(/^tl\.where\((tmp\d+), (tmp\d+), (tmp\d+)\)$/) ??
    match(/::blendv\((tmp\d+), (tmp\d+), (tmp\d+)/)?.reverse();
  const value =
    same ?? (binary && `(${binary.join('')})`) ?? (choice && `(${choice[0]}?${choice[1]}:${choice[2]})`);
  // A long chain of sums would otherwise double in length at each step.
  return value && value.length < 100 ? value : '?';
}
