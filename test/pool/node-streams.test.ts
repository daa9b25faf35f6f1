import { createReadStream, readFileSync } from 'node:fs';
import { PassThrough, Readable, Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { expect, test, vi } from 'vitest';
import { eventually, failureOf } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { collect, countingSource } from './support.ts';

const FILE = new URL(import.meta.url);
const boom = new Error('boom');

onEachDevice("pool.map with Node's and the web's streams", ({ open }) => {
  async function setUp() {
    const device = await open();
    const pool = device.createPool({ streams: 3 });
    const roundTrip = (chunk, stream) => {
      using bytes = device.alloc('u8', chunk.length);
      stream.write(bytes, chunk);
      return stream.read(bytes);
    };
    return { pool, throughDevice: (chunks) => pool.map(chunks, roundTrip) };
  }
  const readFile = () => createReadStream(FILE, { highWaterMark: 100 });

  test('is a stage of stream.pipeline', async () => {
    const { throughDevice } = await setUp();
    expect(await pipeline(readFile(), throughDevice, buffer)).toEqual(readFileSync(FILE));
  });

  test('reads a web stream to its end, and unlocks it', async () => {
    const { throughDevice } = await setUp();
    const source = Readable.toWeb(readFile());
    expect(await buffer(throughDevice(source))).toEqual(readFileSync(FILE));
    expect(source.locked).toBe(false);
  });

  test('closes the source when the destination fails', async () => {
    const { pool } = await setUp();
    const source = countingSource();
    const destination = new Writable({ write: (_chunk, _encoding, done) => done(boom) });
    expect(await failureOf(pipeline(pool.map(source, String), destination))).toBe(boom);
    await eventually(() => source.calls.return).toBe(1);
  });

  test('destroys a stalled Readable on break', async () => {
    const { throughDevice } = await setUp();
    const source = new PassThrough();
    source.write('one chunk');
    for await (const _ of throughDevice(source)) break;
    expect(source.destroyed).toBe(true);
  });

  test('cancels a stalled web stream on break', async () => {
    const { throughDevice } = await setUp();
    const cancel = vi.fn();
    const source = new ReadableStream({
      start: (controller) => controller.enqueue(Uint8Array.of(1)),
      cancel,
    });
    for await (const _ of throughDevice(source)) break;
    expect([cancel.mock.calls.length, source.locked]).toEqual([1, false]);
  });

  test('throws the error of either kind of source', async () => {
    const { throughDevice } = await setUp();
    const missing = createReadStream(new URL('no-such-file', FILE));
    expect(await failureOf(collect(throughDevice(missing)))).toMatchObject({ code: 'ENOENT' });
    const web = new ReadableStream({ pull: (controller) => controller.error(boom) });
    expect(await failureOf(collect(throughDevice(web)))).toBe(boom);
  });
});
