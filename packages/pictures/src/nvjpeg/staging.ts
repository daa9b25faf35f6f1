// Brings encoded pictures into page-locked memory, from which the hardware decodes twice as fast, and surveys them there.
import type { SharedBuffer, Stream } from 'gpu-streams';
import { fillShared } from '#foreign';
import { addon, type IoThreads } from '#native';
import { pace, steps } from '#support';
import { type DecodeItem, type EncodedPicture, isFile } from '../backend.js';

/** A picture of unknown format. */
export interface Candidate {
  item: DecodeItem<EncodedPicture>;
  size: number;
  /** Where its bytes go in the page-locked memory. */
  at: number;
}

/** Up to this many bytes are surveyed on the JavaScript thread, which takes less time than waking another. */
const MAX_INLINE_BYTES = 2 ** 18;
const SLICE_BYTES = 2 ** 18;
const BYTES_AT_ONCE = 2 ** 22;
const COPY_THREADS = 4;

/** Resolves with the survey of each picture. */
export async function stage(
  group: readonly Candidate[],
  bytes: SharedBuffer,
  mapStream: Stream,
  ioThreads: IoThreads,
): Promise<Int32Array> {
  await placeArrays(group, bytes);
  const last = group.at(-1) as Candidate;
  if (last.at + last.size <= MAX_INLINE_BYTES && !group.some(({ item }) => isFile(item.picture)))
    return Int32Array.from(
      group.flatMap(({ at, size }) => [...addon().surveyPlaced(Number(bytes.pointer) + at, size)]),
    );

  const places = new Float64Array(5 * group.length);
  const files = group.map(({ item: { picture }, size, at }, i) => {
    const file = isFile(picture) ? picture : undefined;
    places[5 * i] = file?.part?.offset ?? 0;
    places[5 * i + 1] = size;
    places[5 * i + 2] = at;
    places[5 * i + 3] = file?.part?.ino ?? 0;
    places[5 * i + 4] = file?.part?.mtimeMs ?? 0;
    return file?.path;
  });
  const read = (mapped: ArrayBufferView) =>
    addon().readPictures(ioThreads, files, places, mapped, bytes.byteLength);
  return (await fillShared(bytes, [mapStream, mapStream], read)).result;
}

/** Copies the pictures that are arrays, a few megabytes in each call. On CUDA a shared buffer is plain host memory. */
async function placeArrays(group: readonly Candidate[], bytes: SharedBuffer): Promise<void> {
  const [slices, places]: [Uint8Array[], number[]] = [[], []];
  let pending = 0;
  const flush = () => {
    const start = Number(bytes.pointer);
    addon().placeArrays(
      slices.splice(0),
      places.splice(0).map((at) => start + at),
      pending > MAX_INLINE_BYTES ? COPY_THREADS : 1,
    );
    pending = 0;
  };
  for (const candidate of group) {
    const { picture } = candidate.item;
    if (isFile(picture)) continue;
    for (const done of steps(candidate.size, SLICE_BYTES)) {
      // The rest of an array that has changed its size would be what the memory held before.
      if (picture.length !== candidate.size) {
        candidate.size = 0;
        break;
      }
      slices.push(picture.subarray(done, Math.min(done + SLICE_BYTES, candidate.size)));
      places.push(candidate.at + done);
      pending += Math.min(candidate.size - done, SLICE_BYTES);
      if (pending < BYTES_AT_ONCE) continue;
      flush();
      await pace();
    }
  }
  if (pending > 0) flush();
}
