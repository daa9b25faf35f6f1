import type { DeviceBuffer, GpuEvent, Program, Stream } from 'gpu-streams';
import type { PictureForm } from '#native';
import type { Crop } from '../crop.js';

/** The 32-bit words that describe one picture to the kernel. */
const WORDS = 10;

// One thread makes one pixel, by Pillow's bilinear filter: a triangle that widens as the picture shrinks. It does on a
// device what packages/native/cpp/pictures/resample.cpp does on the host. `words` and `reals` are the same memory.
export const RESIZE_SOURCE = `
  __kernel void resize_pictures(
      __global void* target, __global const uchar* pixels,
      __global const int* words, __global const float* reals, __global const void* levels,
      int width, int height, int channels, int isPlanar, int valueBytes) {
    const int pixel = get_global_id(0), area = width * height;
    if (pixel >= area) return;
    words += ${WORDS} * get_global_id(1);
    reals += ${WORDS} * get_global_id(1);

    const float xReach = fmax(fabs(reals[5]), 1.0f), yReach = fmax(fabs(reals[9]), 1.0f);
    const float xCentre = reals[4] + (pixel % width + 0.5f) * reals[5];
    const float yCentre = reals[8] + (pixel / width + 0.5f) * reals[9];
    const int left = min(max((int)(xCentre - xReach + 0.5f), 0), words[3] - 1);
    const int right = min(max((int)(xCentre + xReach + 0.5f), left + 1), words[3]);
    const int top = min(max((int)(yCentre - yReach + 0.5f), 0), words[7] - 1);
    const int bottom = min(max((int)(yCentre + yReach + 0.5f), top + 1), words[7]);
    const int xStride = words[2], yStride = words[6];

    float red = 0, green = 0, blue = 0, total = 0;
    for (int y = top; y < bottom; y++) {
      __global const uchar* from = pixels + (words[1] + y * yStride + left * xStride);
      float r = 0, g = 0, b = 0, sum = 0;
      for (int x = left; x < right; x++, from += xStride) {
        const float weight = fmax(xReach - fabs(x + 0.5f - xCentre), 1e-6f);
        r += weight * from[0];
        g += weight * from[1];
        b += weight * from[2];
        sum += weight;
      }
      const float weight = fmax(yReach - fabs(y + 0.5f - yCentre), 1e-6f);
      red += weight * r;
      green += weight * g;
      blue += weight * b;
      total += weight * sum;
    }
    const int r = min((int)(red / total + 0.5f), 255);
    const int g = min((int)(green / total + 0.5f), 255);
    const int b = min((int)(blue / total + 0.5f), 255);
    const int grey = (19595 * r + 38470 * g + 7471 * b + 32768) >> 16;

    for (int c = 0; c < channels; c++) {
      const int level = channels == 1 ? grey : 256 * c + (c == 0 ? r : c == 1 ? g : b);
      const long at = (long)words[0] * area * channels + (isPlanar ? c * area + pixel : pixel * channels + c);
      if (valueBytes == 1) ((__global uchar*)target)[at] = ((__global const uchar*)levels)[level];
      else if (valueBytes == 2) ((__global ushort*)target)[at] = ((__global const ushort*)levels)[level];
      else ((__global uint*)target)[at] = ((__global const uint*)levels)[level];
    }
  }`;

/** A decoded picture: rows of red, green and blue, as its file stores them. */
export interface Placed {
  /** The row of the batch that it goes to. */
  row: number;
  /** Where its pixels start, in bytes. */
  start: number;
  width: number;
  height: number;
  /** EXIF's number. From 5 on, the stored rows are the upright picture's columns. */
  orientation: number;
}

/** Crops, resizes, flips, normalises and lays out decoded pictures with one launch. */
export class Resizer {
  readonly #kernel;
  readonly #form: PictureForm;

  constructor(program: Program, form: PictureForm) {
    this.#form = form;
    this.#kernel = program.kernel('resize_pictures', [
      ...(['void*', 'const u8*', 'const i32*', 'const f32*', 'const void*'] as const),
      ...(['i32', 'i32', 'i32', 'i32', 'i32'] as const),
    ]);
  }

  /** `cropOf` gets the size of the upright picture. */
  enqueue(
    stream: Stream,
    target: DeviceBuffer,
    pixels: DeviceBuffer<'u8'>,
    pictures: readonly Placed[],
    cropOf: (row: number, width: number, height: number) => Crop,
  ): GpuEvent {
    const { width, height, channels, isPlanar, levels } = this.#form;
    const words = new Int32Array(pictures.length * WORDS + levels.byteLength / 4);
    const reals = new Float32Array(words.buffer);
    for (const [i, picture] of pictures.entries()) describe(picture, cropOf, words, reals, i * WORDS);
    words.set(new Int32Array(levels.buffer), pictures.length * WORDS);

    using plan = stream.upload(words);
    const block = 128;
    return stream.launch(
      this.#kernel,
      { grid: [Math.ceil((width * height) / block), pictures.length], block },
      [
        ...([target, pixels, plan, plan.view('f32'), plan.subarray(pictures.length * WORDS)] as const),
        ...([width, height, channels, Number(isPlanar), levels.BYTES_PER_ELEMENT] as const),
      ],
    );
  }
}

/** Turning a picture upright only changes where it starts, and the strides of its axes. */
function describe(
  { row, start, width, height, orientation }: Placed,
  cropOf: Parameters<Resizer['enqueue']>[4],
  words: Int32Array,
  reals: Float32Array,
  at: number,
): void {
  const isTurned = orientation >= 5;
  const goesLeft = orientation === 2 || orientation === 3 || orientation >= 7;
  const goesUp = orientation === 3 || orientation === 4 || orientation === 6 || orientation === 7;
  const along = goesLeft ? -3 : 3;
  const between = (goesUp ? -3 : 3) * width;
  const corner = start + (goesLeft ? 3 * (width - 1) : 0) + (goesUp ? 3 * width * (height - 1) : 0);
  const { x, y } = isTurned ? cropOf(row, height, width) : cropOf(row, width, height);
  const xStride = isTurned ? between : along;
  const yStride = isTurned ? along : between;
  words[at] = row;
  words[at + 1] = corner + x.first * xStride + y.first * yStride;
  words[at + 2] = xStride;
  words[at + 3] = x.count;
  reals[at + 4] = x.origin;
  reals[at + 5] = x.step;
  words[at + 6] = yStride;
  words[at + 7] = y.count;
  reals[at + 8] = y.origin;
  reals[at + 9] = y.step;
}
