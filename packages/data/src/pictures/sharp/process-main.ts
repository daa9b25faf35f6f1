// The program of a decoding process. Its arguments are the recipe and, if it is to keep to one core, that core's number.

import { closeSync, constants, fstatSync, openSync, readSync, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { addon } from '#native';
import { messageOf, randomStreams } from '#support';
import { byteLengthOf } from '../../storage/fields.js';
import { cropOf } from '../crop.js';
import { formOf, imageField } from '../form.js';
import type { Recipe } from '../options.js';
import { decodePixels } from './pixels.js';
import {
  ARENA_FD,
  type Greeting,
  MAX_FILE_BYTES,
  type PictureTask,
  type Reply,
  SOCKET_FD,
  type Task,
} from './protocol.js';

const [recipeText = '', core] = process.argv.slice(2);
const recipe: Recipe = JSON.parse(recipeText);
const form = formOf(recipe);
const sample = new Uint8Array(byteLengthOf(imageField(recipe)));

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

function read({ file, offset, size }: PictureTask): Uint8Array {
  if (file === undefined) return readRange(ARENA_FD, offset, size as number);
  const fd = openSync(
    typeof file === 'string' ? file : Buffer.from(file),
    constants.O_RDONLY | constants.O_NONBLOCK,
  );
  try {
    const status = fstatSync(fd);
    if (!status.isFile()) throw new Error('it is not a regular file');
    return readRange(fd, offset, size ?? status.size);
  } finally {
    closeSync(fd);
  }
}

async function serve(): Promise<void> {
  const { default: sharp } = await import('sharp');
  sharp.cache(false);
  sharp.concurrency(1);
  // Or a web page that was saved under a picture's name could be drawn.
  sharp.block({ operation: ['VipsForeignLoadSvg'] });
  if (core) addon().keepProcessToCore(Number(core));

  const run = async ({ key, pictures }: Task): Promise<Reply> => {
    const randomOf = randomStreams(BigInt(key));
    const failures: (string | null)[] = [];
    for (const picture of pictures) {
      try {
        const pixels = await decodePixels(sharp, read(picture), recipe.maxPixels);
        const { x, y } = cropOf(recipe, pixels.width, pixels.height, randomOf(picture.index));
        addon().resamplePicture(pixels, x, y, form, sample);
      } catch (error) {
        failures.push(messageOf(error));
        continue;
      }
      if (writeSync(ARENA_FD, sample, 0, sample.length, picture.target) < sample.length)
        throw new Error('there is no memory for a decoded picture');
      failures.push(null);
    }
    return { failures };
  };
  createInterface({ input: socket }).on('line', (line) => {
    run(JSON.parse(line)).then(say, (error) => say({ fault: messageOf(error) }));
  });
  say({});
}

serve().catch((error) => say({ missing: messageOf(error) }));
socket.resume();
