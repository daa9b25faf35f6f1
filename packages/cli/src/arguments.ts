// Parsers and options that several commands share.

import { type Command, InvalidArgumentError, Option } from 'commander';

export function wholeNumber(least: number, most = 999_999_999): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(
      `Expected a whole number from ${least}${most < 999_999_999 ? ` to ${most}` : ''}.`,
    );
  };
}

export const count = wholeNumber(1);

export const names = (text: string, earlier: string[] = []): string[] => [...earlier, ...text.split(',')];

export const choice = (flags: string, help: string, ...choices: string[]): Option =>
  new Option(flags, help).choices(choices);

/** The options for a model's folder or Hub id. */
export interface ModelOptions {
  provider?: 'cpu' | 'cuda';
  revision?: string;
  file?: string;
  dtype?: 'f16' | 'f32';
  pooling?: 'mean' | 'cls' | 'max' | 'last';
  normalize?: boolean;
  maxLength?: number;
  prompt?: string;
  promptName?: string;
}

export function withModelOptions(command: Command): Command {
  return command
    .addOption(choice('--provider <where>', 'where the model computes (default: the device)', 'cpu', 'cuda'))
    .option('--max-length <n>', "the most tokens of a text or a list (default: the model's limit)", count)
    .optionsGroup("Options for a model's folder or Hub id:")
    .option('--revision <name>', 'the branch, tag or commit on the Hub')
    .option('--file <path>', "an ONNX or .pt2 file to run in place of the model's own network")
    .addOption(choice('--dtype <dtype>', 'the precision (default: f16 on CUDA)', 'f16', 'f32'))
    .addOption(
      choice(
        '--pooling <how>',
        "how tokens become a vector (default: the model's)",
        'mean',
        'cls',
        'max',
        'last',
      ),
    )
    .option('--normalize', "scale vectors to length 1 (default: as the model's files say)")
    .option('--prompt <text>', 'a prefix for each text that is embedded')
    .option('--prompt-name <name>', "the same, by its name in the model's files");
}
