// No function of a compiled model tells its inputs' dtypes and shapes. But a .pt2 file includes the model's generated
// C++, in which check_input_0, check_input_1 and so on spell them out, and run_impl names each free size.

import { refusal } from '../../errors.js';

/** What the source says of one axis. */
export interface SourceAxis {
  size: number | undefined;
  min: number | undefined;
  max: number | undefined;
  /** Undefined if it depends on a free size. */
  stride: number | undefined;
  /** The free size that the model reads from this axis. Other axes of that size do not name it. */
  symbol: string | undefined;
  /** The model works that size out as `constant + factor * size`. */
  factor?: number;
  constant?: number;
}

export interface SourceInput {
  /** Its variable in the source. */
  variable: string;
  /** PyTorch's name for the dtype. */
  typeName: string;
  /** Whether it lies on the host, whatever the model's device. */
  onHost: boolean;
  axes: SourceAxis[];
}

export interface WrapperSource {
  inputs: SourceInput[];
  outputCount: number;
  hasWeights: boolean;
  /** The function that launches the model's kernels. */
  body: string;
}

const COUNTS = /: AOTInductorModelBase\((\d+),\s*(\d+),\s*(\d+),[^{]*?(true|false)?\)\s*\{/;

export function readWrapperSource(source: string): WrapperSource {
  const [, inputCount, outputCount, constantCount, includesWeights] = COUNTS.exec(source) ?? unreadable();
  // The free sizes are named at the start of run_impl, whose rest can be megabytes long.
  const start = source.indexOf('void AOTInductorModel::run_impl(');
  const sizes = source.slice(start, source.indexOf('auto& kernels = ', start));
  return {
    inputs: Array.from({ length: Number(inputCount) }, (_, i) => readInput(checkOf(source, i), sizes)),
    outputCount: Number(outputCount),
    hasWeights: constantCount === '0' || includesWeights !== 'false',
    body: source.slice(start, source.indexOf('// AOTInductorModel::run_impl', start)),
  };
}

function unreadable(): never {
  throw refusal(
    'UNSUPPORTED',
    'its generated source does not give its inputs in a known way, so they could not be checked. ' +
      'Export it with PyTorch 2.10 or later',
  );
}

function checkOf(source: string, index: number): string {
  const start = source.indexOf(`static void check_input_${index}(`);
  const end = source.indexOf('\n}', start);
  return start < 0 || end < 0 ? unreadable() : source.slice(start, end);
}

function readInput(check: string, sizes: string): SourceInput {
  const [, name = '', typeName = ''] =
    /(\w+)_expected_dtype = aoti_torch_dtype_(\w+)\(\)/.exec(check) ?? unreadable();
  const axes: Partial<SourceAxis>[] = [];
  const note = (at: string | undefined, facts: Partial<SourceAxis>) => {
    axes[Number(at)] = { ...axes[Number(at)], ...facts };
  };

  for (const [line] of check.matchAll(/if \(.*_(size|stride)\[.*\) \{/g)) {
    const equal = /^if \((\d+) != \w+_(size|stride)\[(\d+)\]\)/.exec(line);
    const bound = /^if \(\w+_size\[(\d+)\] ([<>]) (\d+)\)/.exec(line);
    if (equal) note(equal[3], { [equal[2] as string]: Number(equal[1]) });
    else if (bound) note(bound[1], { [bound[2] === '<' ? 'min' : 'max']: Number(bound[3]) });
    else unreadable();
  }
  for (const [, symbol, at] of sizes.matchAll(
    new RegExp(`int64_t ([su]\\d+) = ${name}_size\\[(\\d+)\\];`, 'g'),
  )) {
    note(at, { symbol });
  }
  for (const [, symbol, terms = '', at] of sizes.matchAll(
    new RegExp(`int64_t ([su]\\d+) = (.*)${name}_size_(\\d+);`, 'g'),
  )) {
    const [, constant = '0', factor = '1'] = /^(?:(\S+) \+ )?(?:(\S+)\*)?$/.exec(terms) ?? unreadable();
    note(at, { symbol, constant: fractionOf(constant), factor: fractionOf(factor) });
  }

  const unknown = { size: undefined, min: undefined, max: undefined, stride: undefined, symbol: undefined };
  return {
    variable: name,
    typeName,
    onHost: check.includes('_expected_device_type = 0;'),
    axes: Array.from(axes, (facts) => ({ ...unknown, ...facts })),
  };
}

/** Reads `(-1L)` or `(1.0/32.0)`. */
function fractionOf(text: string): number {
  const [, above, below = 1] = /^\(?(-?[\d.]+)L*(?:\/([\d.]+))?\)?$/.exec(text) ?? unreadable();
  return Number(above) / Number(below);
}
