import type { Device, DeviceBuffer, GpuEvent, Kernel, Stream } from 'gpu-streams';
import type { Axis } from '#native';
import { randomStreams } from '#support';
import type { Batch, DecodeItem, DeviceTarget } from './backend.js';
import { cropOf } from './crop.js';
import { formOf } from './form.js';

/** The 32-bit words of the kernel's `Axis`, and of its `Picture`. */
const AXIS_WORDS = 6;
const WORDS = 3 + 2 * AXIS_WORDS;
const BLOCK = 128;

// One thread makes one pixel, by one of Pillow's filters, which widen as the picture shrinks. It does on a device what
// packages/native/cpp/pictures/resample.cpp does on the host.
const SOURCE = `
  typedef struct { int stride, count, begin, end; float origin, step; } Axis;
  typedef struct { int row, start, channelStride; Axis x, y; } Picture;

  float weigh(float distance, int isCubic) {
    const float d = fabs(distance);
    if (!isCubic) return fmax(1.0f - d, 1e-6f);
    return d < 1.0f ? (1.5f * d - 2.5f) * d * d + 1.0f : d < 2.0f ? ((-0.5f * d + 2.5f) * d - 4.0f) * d + 2.0f : 0.0f;
  }

  int toLevel(float value) { return clamp((int)(value + 0.5f), 0, 255); }

  __kernel void resize_pictures(
      __global void* target, __global const uchar* pixels, __global const Picture* pictures, __global const void* levels,
      int width, int height, int channels, int isPlanar, int isCubic, int background, int valueBytes) {
    const int pixel = get_global_id(0), area = width * height, column = pixel % width, line = pixel / width;
    if (pixel >= area) return;
    const Picture picture = pictures[get_global_id(1)];
    const Axis across = picture.x, down = picture.y;
    int r = background & 255, g = background >> 8 & 255, b = background >> 16;

    if (column >= across.begin && column < across.end && line >= down.begin && line < down.end) {
      const float xScale = fmax(fabs(across.step), 1.0f), yScale = fmax(down.step, 1.0f);
      const float xReach = xScale * (1 + isCubic), yReach = yScale * (1 + isCubic), xUnit = 1.0f / xScale;
      const float xCentre = across.origin + (column + 0.5f) * across.step;
      const float yCentre = down.origin + (line + 0.5f) * down.step;
      const int left = clamp((int)(xCentre - xReach + 0.5f), 0, across.count - 1);
      const int right = clamp((int)(xCentre + xReach + 0.5f), left + 1, across.count);
      const int top = clamp((int)(yCentre - yReach + 0.5f), 0, down.count - 1);
      const int bottom = clamp((int)(yCentre + yReach + 0.5f), top + 1, down.count);

      float red = 0, green = 0, blue = 0, total = 0;
      for (int y = top; y < bottom; y++) {
        __global const uchar* from = pixels + (picture.start + y * down.stride + left * across.stride);
        float lineRed = 0, lineGreen = 0, lineBlue = 0, sum = 0;
        for (int x = left; x < right; x++, from += across.stride) {
          const float weight = weigh((x + 0.5f - xCentre) * xUnit, isCubic);
          lineRed += weight * from[0];
          lineGreen += weight * from[picture.channelStride];
          lineBlue += weight * from[2 * picture.channelStride];
          sum += weight;
        }
        // Pillow keeps levels between its two passes, which cuts off the cubic filter's overshoot.
        if (isCubic) {
          lineRed = toLevel(lineRed / sum);
          lineGreen = toLevel(lineGreen / sum);
          lineBlue = toLevel(lineBlue / sum);
          sum = 1;
        }
        const float weight = weigh((y + 0.5f - yCentre) / yScale, isCubic);
        red += weight * lineRed;
        green += weight * lineGreen;
        blue += weight * lineBlue;
        total += weight * sum;
      }
      r = toLevel(red / total);
      g = toLevel(green / total);
      b = toLevel(blue / total);
    }

    const int grey = (19595 * r + 38470 * g + 7471 * b + 32768) >> 16;
    for (int c = 0; c < channels; c++) {
      const int level = channels == 1 ? grey : 256 * c + (c == 0 ? r : c == 1 ? g : b);
      const long at = (long)picture.row * area * channels + (isPlanar ? c * area + pixel : pixel * channels + c);
      if (valueBytes == 1) ((__global uchar*)target)[at] = ((__global const uchar*)levels)[level];
      else if (valueBytes == 2) ((__global ushort*)target)[at] = ((__global const ushort*)levels)[level];
      else ((__global uint*)target)[at] = ((__global const uint*)levels)[level];
    }
  }`;

/** A picture's pixels on the device, as its file stores them. */
export interface StoredPixels {
  item: DecodeItem;
  /** Where they start in their buffer. */
  start: number;
  width: number;
  height: number;
  channels: number;
  /** EXIF's number. From 5 on, the stored rows are the upright picture's columns. */
  orientation: number;
}

/** Crops, resizes, flips, normalises and lays out pictures with one launch, and notes each one's size in its item. */
export type Resize = (
  stream: Stream,
  pixels: DeviceBuffer<'u8'>,
  pictures: readonly StoredPixels[],
  batch: Batch<DeviceTarget>,
) => GpuEvent;

const compiled = new WeakMap<Device, Promise<Resize>>();

/** It is compiled once for each device. */
export function loadResize(device: Device): Promise<Resize> {
  const known = compiled.get(device);
  if (known) return known;
  const loading = device.compile(SOURCE).then((program) => {
    const pointers = ['void*', 'const u8*', 'const void*', 'const void*'] as const;
    return resize.bind(undefined, program.kernel('resize_pictures', [...pointers, ...Array(7).fill('i32')]));
  });
  compiled.set(device, loading);
  loading.catch(() => compiled.delete(device));
  return loading;
}

function resize(kernel: Kernel, ...[stream, pixels, pictures, batch]: Parameters<Resize>): GpuEvent {
  batch.signal?.throwIfAborted();
  const { width, height, channels, isPlanar, isCubic, background, levels } = formOf(batch.recipe);
  const words = new Int32Array(pictures.length * WORDS + levels.byteLength / 4);
  const reals = new Float32Array(words.buffer);
  const randomOf = randomStreams(batch.key);
  const putAxis = (at: number, stride: number, { count, begin, end, origin, step }: Axis) => {
    words[at] = stride;
    words[at + 1] = count;
    words[at + 2] = begin;
    words[at + 3] = end;
    reals[at + 4] = origin;
    reals[at + 5] = step;
  };
  for (const [i, picture] of pictures.entries()) {
    const { item } = picture;
    const { corner, xStride, yStride, size } = upright(picture);
    const { x, y } = cropOf(batch.recipe, size.width, size.height, randomOf(item.index));
    words[i * WORDS] = item.row;
    words[i * WORDS + 1] = corner + x.first * xStride + y.first * yStride;
    words[i * WORDS + 2] = Number(picture.channels > 1);
    putAxis(i * WORDS + 3, xStride, x);
    putAxis(i * WORDS + 3 + AXIS_WORDS, yStride, y);
    item.decoded = size;
  }
  words.set(new Int32Array(levels.buffer), pictures.length * WORDS);
  using table = stream.upload(words);
  return stream.launch(
    kernel,
    { grid: [Math.ceil((width * height) / BLOCK), pictures.length], block: BLOCK },
    [
      ...([batch.target.buffer, pixels, table, table.subarray(pictures.length * WORDS)] as const),
      ...([
        width,
        height,
        channels,
        Number(isPlanar),
        Number(isCubic),
        background,
        levels.BYTES_PER_ELEMENT,
      ] as const),
    ],
  );
}

/** Turning a picture upright only changes where it starts, and the strides of its axes. */
function upright({ start, width, height, channels, orientation }: StoredPixels) {
  const goesLeft = orientation === 2 || orientation === 3 || orientation >= 7;
  const goesUp = orientation === 3 || orientation === 4 || orientation === 6 || orientation === 7;
  const along = goesLeft ? -channels : channels;
  const between = (goesUp ? -channels : channels) * width;
  const corner = start - (goesLeft ? along * (width - 1) : 0) - (goesUp ? between * (height - 1) : 0);
  return orientation >= 5
    ? { corner, xStride: between, yStride: along, size: { width: height, height: width } }
    : { corner, xStride: along, yStride: between, size: { width, height } };
}
