import { checkArray, checkString } from '#support';

/** Compiler options, sorted by what each back end has to do with them. */
export interface BuildOptions {
  /** `-D` and `-U` in their order. A macro with no value is undefined. */
  macros: { name: string; value: string | undefined }[];
  /** The folders of `-I`. */
  folders: string[];
  warningsAreErrors: boolean;
  /** Everything else, one word each. */
  flags: string[];
}

/** Text for a compiler, which reads it as a C string. */
export function checkText(name: string, value: unknown): string {
  const text = checkString(name, value);
  if (text.includes('\0'))
    throw new TypeError(`There is a NUL character in ${name}: was it saved as UTF-16?`);
  return text.replace(/^\uFEFF/, '');
}

/** In a string, any word that starts with a dash and a letter is the next option. */
const NEXT_OPTION = /"[^"]*"|(\s+)(?=--?[A-Za-z])/g;
/** In an element of an array, `-DV=a -b` is one option, but `-DA -DB` is two. */
const NEXT_KNOWN_OPTION = /"[^"]*"|(\s+)(?=-(?:[DUI]|cl-|Werror|w(?:\s|$)))/g;

/** NVRTC's long names for the options that every compiler has. */
const LONG_FORMS = new Map([
  ['--define-macro=', '-D'],
  ['--undefine-macro=', '-U'],
  ['--include-path=', '-I'],
]);

function split(text: string, boundary: RegExp): string[] {
  return text
    .replace(boundary, (match, gap) => (gap ? '\0' : match))
    .split('\0')
    .map((option) => option.trim());
}

/** Quotes around text with a space only keep it together, as they do for an OpenCL driver. */
const ungrouped = (text: string) => /^"([^"]*\s[^"]*)"$/.exec(text)?.[1] ?? text;

/**
 * Parses `options` of `device.compile`. `quotesGroup` is false where an array's elements are taken word for word,
 * so that a macro's value may be any string literal.
 */
export function parseOptions(given: string | readonly string[], quotesGroup: boolean): BuildOptions {
  const text = (option: unknown) => checkText('each compiler option', option);
  const list =
    typeof given === 'string'
      ? split(text(given), NEXT_OPTION)
      : Array.from(checkArray('options', given), (option) => split(text(option), NEXT_KNOWN_OPTION)).flat();
  const options: BuildOptions = { macros: [], folders: [], warningsAreErrors: false, flags: [] };
  for (let i = 0; i < list.length; i++) {
    const option = (list[i] as string).replace(/^--[\w-]+=/, (name) => LONG_FORMS.get(name) ?? name);
    const [, letter, attached] = /^-([DUI])\s*(.*)$/s.exec(option) ?? [];
    if (option === '-Werror') options.warningsAreErrors = true;
    else if (!letter) options.flags.push(...flagsOf(option, typeof given === 'string' || quotesGroup));
    else {
      const argument = attached || list[++i];
      if (!argument) throw new TypeError(`The compiler option -${letter} needs an argument`);
      if (letter === 'I') options.folders.push(ungrouped(argument));
      else options.macros.push(macroOf(letter, argument, typeof given === 'string' || quotesGroup));
    }
  }
  return options;
}

function flagsOf(option: string, splits: boolean): string[] {
  return (splits ? option.split(/\s+/) : [option]).filter(Boolean);
}

function macroOf(letter: string, argument: string, quotesGroup: boolean): BuildOptions['macros'][number] {
  const [, name, value = '1'] = /^([A-Za-z_]\w*(?:\([\w\s,.]*\))?)(?:=(.*))?$/s.exec(argument) ?? [];
  if (!name || value.endsWith('\\'))
    throw new TypeError(
      `The compiler option -${letter}${argument} is not of the form -DNAME=value or -UNAME`,
    );
  if (letter === 'U') return { name, value: undefined };
  return { name, value: (quotesGroup ? ungrouped(value) : value).replace(/[\r\n]+/g, ' ') };
}

/**
 * Macros as directives. Given as options, their values would be split at spaces, and they would apply to the
 * compiler's own headers, where a name such as `T` is taken.
 */
export function directivesOf(macros: BuildOptions['macros']): string {
  return macros
    .map(({ name, value }) => {
      const undefine = `#undef ${name.replace(/\(.*/s, '')}\n`;
      return value === undefined ? undefine : `${undefine}#define ${name} ${value}\n`;
    })
    .join('');
}
