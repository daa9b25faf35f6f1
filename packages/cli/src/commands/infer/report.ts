import type { DeviceInfo } from 'gpu-streams';
import type { LoaderStats } from 'gpu-streams/data';
import { printable } from '#support';
import { formatShape, table } from '../../text.js';
import type { Published } from './saving/result.js';

/** What `gpu-streams infer --json` prints. */
export interface InferReport {
  device: DeviceInfo;
  rank: number;
  world: number;
  batchSize: number;
  feeds: string[];
  resumed: number;
  samples: number;
  seconds: number;
  firstBatchSeconds: number | undefined;
  writingSeconds: number;
  samplesPerSecond: number;
  slowest: 'reading' | 'copying' | 'model' | 'writing' | undefined;
  /** Absent in every rank but the one that made the files. */
  result: Published | undefined;
  trace: string | undefined;
}

/** In a shorter run, the batches mostly wait for the first, in which the decoder and the model start up. */
const FEWEST_BATCHES = 16;

/** Times a run from its first read, and how much of it was spent waiting for the disk. */
export class Stopwatch {
  readonly #start = performance.now();
  #firstBatchSeconds: number | undefined;
  #writingSeconds = 0;
  #samples = 0;

  /** Waits for the writing of this many more samples. */
  async writing<T>(samples: number, work: Promise<T>): Promise<T> {
    const start = this.#seconds;
    if (samples > 0) this.#firstBatchSeconds ??= start;
    this.#samples += samples;
    const result = await work;
    this.#writingSeconds += this.#seconds - start;
    return result;
  }

  /** To the loader, the model and writing are both the consumer. */
  stop(stats: LoaderStats | undefined) {
    const seconds = this.#seconds;
    const bottleneck = stats && stats.batches >= FEWEST_BATCHES ? stats.bottleneck : undefined;
    const stage = bottleneck === 'consumer' ? 'model' : bottleneck;
    return {
      samples: this.#samples,
      seconds,
      firstBatchSeconds: this.#firstBatchSeconds,
      writingSeconds: this.#writingSeconds,
      samplesPerSecond: this.#samples / seconds,
      slowest: stage && this.#writingSeconds > seconds / 2 ? 'writing' : stage,
    } as const;
  }

  get #seconds(): number {
    return (performance.now() - this.#start) / 1000;
  }
}

const STAGES = {
  reading: 'reading and decoding',
  copying: 'copying to the device',
  model: 'the model',
  writing: 'writing',
};

/** The report as a person reads it. */
export function formatInfer(report: InferReport): string {
  const { device, rank, world, resumed, samples, slowest, result, trace } = report;
  const whole = (count: number) => Math.round(count).toLocaleString('en');
  const rows: [string, string | false | undefined][] = [
    ['Rank', world > 1 && `${rank} of ${world}${result ? '' : '. The last to end makes the files'}`],
    ['Device', `${device.name} (${device.id})`],
    ...report.feeds.map((feed): [string, string] => ['Input', feed]),
    ['Resumed', resumed > 0 && `${whole(resumed)} samples were done already`],
    ['Ran', `${whole(samples)} samples in ${report.seconds.toFixed(2)} s, in batches of ${report.batchSize}`],
    ['Rate', samples > 0 && `${whole(report.samplesPerSecond)} samples/s`],
    ['Slowest stage', slowest && STAGES[slowest]],
    ...(result?.outputs ?? []).map(({ file, dtype, shape }): [string, string] => [
      'Output',
      `${file}: ${dtype} ${formatShape(shape)}`,
    ]),
    ['Labels', result?.labels],
    [
      'Truncated',
      result?.truncated ? `${whole(result.truncated)} were cut to the model's length` : undefined,
    ],
    ['Sources', result?.sources],
    ['Kept', result?.kept],
    ['Paths', result?.paths],
    ['Skipped', result?.skipped && `${whole(result.skipped.count)}, listed in ${result.skipped.file}`],
    ['Trace', trace],
  ];
  return table(rows.flatMap(([label, value]) => (value ? [[label, printable(value)] as const] : [])));
}
