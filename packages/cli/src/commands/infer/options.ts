import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Dialect } from 'gpu-streams/data';
import { choice, count, type ModelOptions, names, wholeNumber, withModelOptions } from '../../arguments.js';

/** The options of `gpu-streams infer`. */
export interface InferOptions extends ModelOptions, Dialect {
  out: string;
  device?: string;
  batchSize?: number;
  kind?: 'pictures' | 'arrays' | 'table';
  keep?: string[];
  skipErrors?: boolean;
  force?: boolean;
  trace?: string;
  json?: boolean;

  text?: string;
  allowEmpty?: boolean;
  topK?: number;

  /** Each is `INPUT=FIELD`, or a bare `FIELD`. */
  feed?: string[];
  const?: [input: string, values: number[]][];
  outputs?: string[];
  length?: number;
  pad?: number;
  truncate?: boolean;
  divide?: number;

  size?: [height: number, width: number];
  resize?: number;
  fit?: 'cover' | 'contain' | 'fill';
  filter?: 'bilinear' | 'bicubic';
  mean?: number[];
  std?: number[];

  nulls?: number;
}

/** The library takes one `--mean` or `--std` for all channels as a number, and not as a list. */
export const oneOrAll = (values: number[] | undefined): number | number[] | undefined =>
  values?.length === 1 ? values[0] : values;

/** Throws if one of these options is given. */
export function refuseOptions(
  options: InferOptions,
  keys: readonly (keyof InferOptions)[],
  use: string,
): void {
  const key = keys.find((each) => options[each] !== undefined);
  if (key)
    throw new Error(`--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)} is only for ${use}`);
}

function size(text: string): InferOptions['size'] {
  const [height, width = height, ...more] = text.split('x').map(count);
  if (more.length > 0) throw new InvalidArgumentError('Expected SIDE or HEIGHTxWIDTH.');
  return [height as number, width as number];
}

function number(text: string): number {
  const [, top, bottom = 1] = /^([^/]*\d[^/]*)(?:\/(.+))?$/.exec(text) ?? [];
  const value = Number(top) / Number(bottom);
  if (Number.isFinite(value)) return value;
  throw new InvalidArgumentError('Expected numbers or fractions, with commas between them.');
}

const numbers = (text: string) => text.split(',').map(number);

function constant(text: string, earlier: InferOptions['const'] = []): InferOptions['const'] {
  const [, input, values] = /^(.+)=([^=]+)$/s.exec(text) ?? [];
  if (!input || !values) throw new InvalidArgumentError('Expected INPUT=VALUE, or INPUT=A,B,C.');
  return [...earlier, [input, numbers(values)]];
}

/** Declares the arguments and options of `gpu-streams infer`. */
export function withInferOptions(command: Command): Command {
  command
    .argument('<model>', "a model's folder or Hub id, or a .pt2 or .onnx file")
    .argument(
      '<input...>',
      'tables, text files, pictures, tar shards, or arrays, which may be named: ids=ids.npy',
    )
    .requiredOption('-o, --out <file>', "the .npy file, or a classifier's .jsonl file")
    .option('--device <id>', "such as cuda:0 (default: the rank's local GPU, else the best device)")
    .option(
      '--batch-size <n>',
      'default: 256 on a GPU and 32 on a CPU, or as near as the model allows',
      count,
    )
    .addOption(
      choice('--kind <kind>', 'what the input is (default: by its names)', 'pictures', 'arrays', 'table'),
    )
    .option('--keep <column,...>', 'save these columns beside the results, such as an identifier', names)
    .option('--skip-errors', 'list broken pictures and leave them out')
    .option('--force', 'replace a finished result, and discard unfinished work of another job')
    .option('--trace <file>', 'save a timeline: SVG if the name ends in .svg, else JSON for Perfetto')
    .option('--json', 'print the report as JSON, and no progress');
  return withModelOptions(command)
    .option('--text <column>', 'the column of texts (default: the only one, or text)')
    .option('--allow-empty', 'take a missing text as an empty one')
    .option('--top-k <n>', 'how many labels a classifier gives each row (default: 5)', count)
    .optionsGroup('Options for a .pt2 or .onnx file:')
    .option(
      '--feed <input=field,...>',
      'which fields feed which input; FIELD.mask and FIELD.length tell of a list',
      names,
    )
    .option('--const <input=values>', 'feed an input these numbers, or fill it with one', constant)
    .option('--outputs <name,...>', 'the outputs to save (default: all)', names)
    .option(
      '--length <n>',
      "pad lists to this length (default: the model's, else each batch's longest)",
      count,
    )
    .option('--pad <value>', 'the value that pads lists, which the model or its mask leaves out', number)
    .option('--truncate', 'cut lists that are too long')
    .option('--divide <n>', 'divide an array by this first, as 255 for pixels', number)
    .optionsGroup('Options for pictures:')
    .option('--size <side|HxW>', "their size (default: the model's)", size)
    .option('--resize <side>', 'scale the shorter side to this before the centre is cut out', count)
    .addOption(
      choice('--fit <how>', 'crop, pad or stretch them (default: cover)', 'cover', 'contain', 'fill'),
    )
    .addOption(choice('--filter <name>', 'how they are resized (default: bilinear)', 'bilinear', 'bicubic'))
    .option('--mean <a,b,c>', 'subtracted from each channel, of values from 0 to 1', numbers)
    .option('--std <a,b,c>', 'then divides each channel', numbers)
    .optionsGroup('Options for tables:')
    .option('--nulls <value>', 'replace missing numbers by this', number)
    .option('--encoding <name>', 'that of text files (default: utf-8)')
    .option('--separator <text>', 'what separates the cells of CSV', (text) => text.replace('\\t', '\t'))
    .addOption(new Option('--header', 'the first row of CSV names the columns, even if they are numbers'))
    .option('--no-header', 'the columns of CSV have no names, and are called 0, 1 and so on')
    .option('--skip-rows <n>', 'how many rows lie above the header', wholeNumber(0))
    .option('--skip-footer <n>', 'how many rows at the end are no data', wholeNumber(0))
    .addOption(choice('--decimal <mark>', 'the decimal mark', '.', ','))
    .option('--thousands <mark>', 'what separates thousands')
    .option('--no-quotes', 'quotes in CSV are ordinary characters');
}
