import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { DataLoader, findJpegDecoder, openImages } from 'gpu-streams/data';
import sharp from 'sharp';
import { beforeAll, describe, onTestFinished, vi } from 'vitest';
import { cuda, devices, openForTest } from '../../support/devices.ts';
import { scratchFolder } from '../../support/scratch.ts';

/** Gives the tests of a file one empty cache, so that the resizing kernel is compiled once. */
export function useOneCache() {
  beforeAll(() => {
    const folder = mkdtempSync(join(tmpdir(), 'gpu-streams-'));
    vi.stubEnv('GPU_STREAMS_CACHE_DIR', folder);
    return () => rmSync(folder, { recursive: true, force: true });
  });
}

/** Smooth waves that differ with `seed`, so that any shift, turn or mix-up shows and compression does little harm. */
export function waves(seed, width = 256, height = 200) {
  const data = new Uint8Array(width * height * 3);
  for (let i = 0; i < data.length; i++) {
    const [channel, x, y] = [i % 3, Math.floor(i / 3) % width, Math.floor(i / 3 / width)];
    const phase = (x / width) * (5 + channel) + (y / height) ** 2 * (7 - channel) + seed * (1.7 + channel);
    data[i] = 128 + 100 * Math.sin(phase) + 8 * Math.sin(x * 0.9) * Math.sin(y * 0.7);
  }
  return sharp(data, { raw: { width, height, channels: 3 } });
}

export const jpeg = (seed, width?, height?) => waves(seed, width, height).jpeg({ quality: 95 }).toBuffer();

/** A folder of files, given by name. Their contents may be promises. */
export async function folderOf(files) {
  const root = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), await content);
  }
  return root;
}

/** `count` pictures in the classes a and b. Every fifth is a PNG, so that CUDA's batches take both paths. */
export function numbered(count) {
  const nameOf = (i) => `${i < count / 2 ? 'a' : 'b'}/${String(i).padStart(3, '0')}.jpg`;
  const contentOf = (i) => (i % 5 === 4 ? waves(i, 90, 70).png().toBuffer() : jpeg(i, 200 + i, 230 - i));
  return Object.fromEntries(Array.from({ length: count }, (_, i) => [nameOf(i), contentOf(i)]));
}

export async function imagesOf(source, options = {}) {
  const images = await openImages(source, { size: 24, dtype: 'u8', ...options });
  onTestFinished(() => images.close());
  return images;
}

export const read = async (array) =>
  ArrayBuffer.isView(array) ? array : array.device.defaultStream.read(array);

/** One epoch, as an entry for each row. */
export async function rowsOf(loader) {
  const rows = [];
  for await (const batch of loader) {
    const values = await read(batch.data.image);
    const labels = batch.data.label && (await read(batch.data.label));
    const width = values.length / batch.size;
    for (const [row, index] of batch.indices.entries()) {
      const image = values.slice(row * width, (row + 1) * width);
      rows.push({ index, image, label: labels?.[row], path: batch.extra.path[row], batch: batch.index });
    }
  }
  return rows;
}

export async function load(images, options = {}) {
  await using loader = new DataLoader(images, { batchSize: 8, concurrency: 2, ...options });
  return Object.assign(await rowsOf(loader), { stats: loader.stats() });
}

export function meanDistance(a, b) {
  if (a.length !== b.length) return Infinity;
  return a.reduce((total, value, i) => total + Math.abs(value - b[i]), 0) / a.length;
}

const noNvjpeg = await findJpegDecoder().then(
  () => undefined,
  () => 'nvJPEG is not installed',
);

/** Why nvJPEG cannot be tested here, if it cannot. */
export const lackOfNvjpeg = cuda ? noNvjpeg : 'there is no CUDA device';

/** Declares a suite for each way that pictures can take. `body` gets `{ decoder, isNvjpeg, open }`. */
export function onEachPath(title, body) {
  describe(`${title} with no device`, { tags: 'long' }, () =>
    body({ decoder: 'auto', open: async () => undefined }),
  );
  for (const info of devices) {
    const open = (options?) => openForTest(info, options);
    describe(`${title} on ${info.id} through sharp`, () => body({ decoder: 'sharp', open }));
  }
  const reason = lackOfNvjpeg ? `, but ${lackOfNvjpeg}` : '';
  for (const decoder of ['auto', 'hybrid']) {
    describe.skipIf(lackOfNvjpeg)(`${title} through nvJPEG (${decoder})${reason}`, () =>
      body({ decoder, isNvjpeg: true, open: (options?) => openForTest(cuda, options) }),
    );
  }
}
