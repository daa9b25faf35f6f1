// Never run: types.test.ts passes it to the compiler.
import type { DeviceBuffer, GpuEvent, Stream, StreamPool } from 'gpu-streams';
import {
  concatMapGpu,
  exhaustMapGpu,
  fromGpuEvent,
  fromStream,
  latestMapGpu,
  mapIterableGpu,
  mergeMapGpu,
  switchMapGpu,
} from 'gpu-streams/rx';
import type { Observable } from 'rxjs';
import { expectTypeOf } from 'vitest';

declare const pool: StreamPool;
declare const stream: Stream;
declare const words: Observable<string>;
declare const lines: AsyncIterable<string>;
declare const floats: DeviceBuffer<'f32'>;

const floatsRead = await stream.read(floats);
type Floats = typeof floatsRead;
expectTypeOf(floatsRead).toExtend<Float32Array>();

// Values and results flow through a chain with no annotation; promises and events are unwrapped.
expectTypeOf(
  words.pipe(
    concatMapGpu(pool, (word) => word.length),
    mergeMapGpu(pool, async (length) => length.toFixed()),
    switchMapGpu(pool, (text) => ({ text: text.trim() })),
    exhaustMapGpu(pool, async ({ text }) => text === ''),
    latestMapGpu(pool, (isEmpty) => (isEmpty ? null : [isEmpty])),
  ),
).toEqualTypeOf<Observable<false[] | null>>();
expectTypeOf(words.pipe(mergeMapGpu(pool, (_, on) => on.read(floats)))).toEqualTypeOf<Observable<Floats>>();
expectTypeOf(words.pipe(concatMapGpu(pool, (_, on) => on.record()))).toEqualTypeOf<Observable<undefined>>();

words.pipe(
  latestMapGpu(
    pool,
    async (word, on, { signal }) => {
      expectTypeOf([word, on, signal] as const).toEqualTypeOf<readonly [string, Stream, AbortSignal]>();
      return floats;
    },
    {
      onDrop: (word) => expectTypeOf(word).toEqualTypeOf<string>(),
      onDiscard: (result) => expectTypeOf(result).toEqualTypeOf<DeviceBuffer<'f32'>>(),
    },
  ),
);

expectTypeOf(fromGpuEvent(stream.record())).toEqualTypeOf<Observable<GpuEvent>>();
expectTypeOf(fromStream(stream)).toEqualTypeOf<Observable<GpuEvent>>();
expectTypeOf(mapIterableGpu(pool, lines, async (line, _, { index }) => line.length + index)).toEqualTypeOf<
  Observable<number>
>();

expectTypeOf(pool.run((on) => on.read(floats))).toEqualTypeOf<Promise<Floats>>();
expectTypeOf(pool.run((on) => on.record())).toEqualTypeOf<Promise<undefined>>();
for await (const result of pool.map(lines, async (line) => [line], { onDiscard: (all) => all.join() })) {
  expectTypeOf(result).toEqualTypeOf<string[]>();
}

// @ts-expect-error: the source gives strings.
words.pipe(concatMapGpu(pool, (value: number) => value));
// @ts-expect-error: not a way to overflow.
words.pipe(mergeMapGpu(pool, String, { overflow: 'drop' }));
// @ts-expect-error: switching has no queue.
words.pipe(switchMapGpu(pool, String, { maxQueued: 1 }));
// @ts-expect-error: the result is a number.
words.pipe(exhaustMapGpu(pool, (word) => word.length, { onDiscard: (result: string) => result }));
