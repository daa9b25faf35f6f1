// The program of a decoding process. Its argument, if it is to keep to one core, is that core's number.
import { closeSync, constants, fstatSync, openSync, readSync, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { addon } from '#native';
import { GpuError, isGpuError, messageOf, randomStreams } from '#support';
import { cropOf } from '../crop.js';
import { formOf, sampleBytes } from '../form.js';
import type { Recipe } from '../options.js';
import { decodePixels } from './pixels.js';
import {
  type Greeting,
  MAX_FILE_BYTES,
  MEMORY_FD,
  type Outcome,
  type PictureTask,
  type Reply,
  SOCKET_FD,
  type Task,
} from './protocol.js';

const [core] = process.argv.slice(2);

const socket = new Socket({ fd: SOCKET_FD });
const say = (message: Greeting | Reply) => socket.write(`${JSON.stringify(message)}\n`);
// An ordinary exit would wait for the picture that is being decoded.
const end = () => process.kill(process.pid, 'SIGKILL');
socket.on('end', end).on('error', end);
// A scheduler warns every process of a job with these, and the parent may go on loading until it has saved its state.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2']) process.on(signal, () => {});

function readRange(fd: number, offset: number, size: number): Uint8Array {
  if (size > MAX_FILE_BYTES) throw new Error(`it has ${size} bytes, and the limit is ${MAX_FILE_BYTES}`);
  const bytes = Buffer.allocUnsafe(size);
  for (let done = 0; done < size; ) {
    const count = readSync(fd, bytes, done, size - done, offset + done);
    if (count === 0) throw new Error('its file has become shorter');
    done += count;
  }
  return bytes;
}

function read({ path, part }: PictureTask): Uint8Array {
  if (path === undefined) return readRange(MEMORY_FD, part?.offset ?? 0, part?.size ?? 0);
  const fd = openSync(
    typeof path === 'string' ? path : Buffer.from(path),
    constants.O_RDONLY | constants.O_NONBLOCK,
  );
  try {
    const status = fstatSync(fd);
    if (!status.isFile()) throw new Error('it is not a regular file');
    if (part && 'ino' in part && (part.ino !== status.ino || part.mtimeMs !== status.mtimeMs))
      throw new GpuError('BAD_DATA', 'its shard has been replaced or changed since it was opened');
    return readRange(fd, part?.offset ?? 0, part?.size ?? status.size);
  } finally {
    closeSync(fd);
  }
}

/** The latest recipe, whose form is then made only once, and room for one sample of it. */
let latest: { text: string; recipe: Recipe; sample: Uint8Array } | undefined;

function prepare(recipe: Recipe) {
  const text = JSON.stringify(recipe);
  if (latest?.text !== text) latest = { text, recipe, sample: new Uint8Array(sampleBytes(recipe)) };
  return latest;
}

async function serve(): Promise<void> {
  const { default: sharp } = await import('sharp');
  sharp.cache(false);
  sharp.concurrency(1);
  // Or a web page that was saved under a picture's name could be drawn.
  sharp.block({ operation: ['VipsForeignLoadSvg'] });
  if (core) addon().keepProcessToCore(Number(core));

  const run = async (task: Task): Promise<Reply> => {
    const { recipe, sample } = prepare(task.recipe);
    const randomOf = randomStreams(BigInt(task.key));
    const outcomes: Outcome[] = [];
    for (const [i, picture] of task.pictures.entries()) {
      try {
        const pixels = await decodePixels(sharp, read(picture), recipe.maxPixels);
        const { x, y } = cropOf(recipe, pixels.width, pixels.height, randomOf(picture.index));
        addon().resamplePicture(pixels, x, y, formOf(recipe), sample);
        outcomes.push({ width: pixels.width, height: pixels.height });
      } catch (error) {
        if (isGpuError(error, 'BAD_DATA')) return { code: 'BAD_DATA', reason: error.message };
        outcomes.push(messageOf(error));
      }
      if (writeSync(MEMORY_FD, sample, 0, sample.length, task.start + i * sample.length) < sample.length)
        throw new Error('there is no memory for a decoded picture');
    }
    return { outcomes };
  };
  createInterface({ input: socket }).on('line', (line) => {
    run(JSON.parse(line)).then(say, (error) => say({ code: 'OUT_OF_MEMORY', reason: messageOf(error) }));
  });
  say({});
}

serve().catch((error) => say({ missing: messageOf(error) }));
socket.resume();
