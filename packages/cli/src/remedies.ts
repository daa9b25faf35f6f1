import { GpuError, messageOf, oneLine } from '#support';

/** The library's remedies name its own options, so these take their place. */
const REMEDIES: Record<string, string> = {
  provider: 'To run the model on the CPU, give --provider cpu',
  pooling: 'Give --pooling, such as mean, and --normalize if its vectors are to have length 1',
  dtype: 'Its values may be too large for f16, so give --dtype f32 --force',
  nulls: 'Give a number for it with --nulls, or for a text give --allow-empty',
  columns: "Save it with lists of one size, which the model's input states",
  encoding: 'Give its encoding, such as --encoding windows-1252 or --encoding utf-16le',
  separator:
    'Quote cells that hold the separator, or give --separator, or --skip-rows for a title above the header',
  header: 'Give --header or --no-header',
  skipRows:
    'If a title stands above the header, give --skip-rows with how many rows it has that are not blank',
  skipFooter: 'Give --skip-footer 1 to leave it out, or --skip-footer 0 to keep it',
  decimal: 'Give --decimal and --thousands',
  quotes: 'If its quotes are ordinary characters, give --no-quotes',
};

/** Throws an error again, with its message as a command prints it. */
export function rewordForCommand(cause: unknown): never {
  const remedy = cause instanceof GpuError && REMEDIES[cause.option ?? ''];
  throw new Error(oneLine(remedy ? `${cause.reason}. ${remedy}` : messageOf(cause)), { cause });
}
