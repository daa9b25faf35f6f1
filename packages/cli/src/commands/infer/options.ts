import { type Command, InvalidArgumentError, Option } from 'commander';

/** The options of `gpu-streams infer`. */
export interface InferOptions {
  out: string;
  device?: string;
  provider?: 'cpu' | 'cuda';
  batchSize?: number;
  kind?: 'pictures' | 'arrays' | 'table';
  /** Each is `INPUT=FIELD`, or a bare `FIELD` for the model's first input. */
  feed?: string[];
  outputs?: string[];
  size?: [height: number, width: number];
  resize?: number;
  mean?: number[];
  std?: number[];
  length?: number;
  skipErrors?: boolean;
  force?: boolean;
  trace?: string;
  json?: boolean;
}

function count(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Expected a whole number from 1.');
  return Number(text);
}

function size(text: string): InferOptions['size'] {
  const [height, width = height, ...more] = text.split('x').map(count);
  if (more.length > 0) throw new InvalidArgumentError('Expected SIDE or HEIGHTxWIDTH.');
  return [height as number, width as number];
}

function numbers(text: string): number[] {
  return text.split(',').map((entry) => {
    const [, top, bottom = 1] = /^([^/]*\d[^/]*)(?:\/(.+))?$/.exec(entry) ?? [];
    const value = Number(top) / Number(bottom);
    if (Number.isFinite(value)) return value;
    throw new InvalidArgumentError('Expected numbers or fractions, with commas between them.');
  });
}

const names = (text: string, earlier: string[] = []) => [...earlier, ...text.split(',')];

/** Declares the arguments and options of `gpu-streams infer`. */
export function withInferOptions(command: Command): Command {
  const choice = (flags: string, help: string, ...choices: string[]) =>
    new Option(flags, help).choices(choices);
  return command
    .argument('<model>', 'a .pt2 or .onnx file')
    .argument(
      '<input...>',
      'a folder of pictures, tar shards, tables, or arrays, which may be named: ids=ids.npy',
    )
    .requiredOption('-o, --out <file>', 'the .npy file; several outputs go to FILE.NAME.npy')
    .option('--device <id>', "such as cuda:0 (default: the rank's local GPU, else the best device)")
    .addOption(choice('--provider <where>', 'where the model computes (default: the device)', 'cpu', 'cuda'))
    .option(
      '--batch-size <n>',
      'default: 256 on a GPU and 32 on a CPU, or as near as the model allows',
      count,
    )
    .addOption(
      choice('--kind <kind>', 'what the input is (default: by its name)', 'pictures', 'arrays', 'table'),
    )
    .option(
      '--feed <input=field,...>',
      'which field feeds which input; FIELD.mask marks what is not padding',
      names,
    )
    .option('--outputs <name,...>', 'the outputs to save (default: all)', names)
    .option('--size <side|HxW>', "the pictures' size (default: the model's)", size)
    .option('--resize <side>', "scale a picture's shorter side to this before its centre is cut out", count)
    .option('--mean <a,b,c>', 'subtracted from each channel, of values from 0 to 1', numbers)
    .option('--std <a,b,c>', 'then divides each channel', numbers)
    .option(
      '--length <n>',
      "pad lists to this length (default: the model's, else each batch's longest)",
      count,
    )
    .option('--skip-errors', 'list broken pictures and leave them out')
    .option('--force', 'replace a finished result, and discard unfinished work of another job')
    .option('--trace <file>', 'save a timeline: SVG if the name ends in .svg, else JSON for Perfetto')
    .option('--json', 'print the report as JSON, and no progress');
}
