import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { open as openFile, readFile } from 'node:fs/promises';
import { createServer, get } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync, gzip } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { afterCollection, gpuError, held, kernelRig, rig } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { scratchFolder } from '../support/scratch.ts';

/** More than a socket's buffers take, so that most of it is still being sent. */
const BYTES = 24 << 20;

/** Serves each request with `respond`, and returns a function that makes one and leaves its body unread. */
async function serve(respond) {
  const server = createServer(respond).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { port } = server.address();
  return async (path) => (await once(get({ host: '127.0.0.1', port, path, agent: false }), 'response'))[0];
}

const isAll = async (response, value) =>
  Buffer.concat(await response.toArray()).equals(Buffer.alloc(BYTES, value));

onEachDevice('mapped memory', ({ open }) => {
  test.for(['closed', 'unmapped and closed'])(
    'that a socket is still sending is not given to the next buffer once %s, until it is collected',
    async (how) => {
      const { device, stream } = await rig(open);
      const request = await serve(async ({ url }, response) => {
        using reply = await device.allocShared('u8', BYTES);
        stream.fill(reply, Number(url.slice(1)));
        response.end(await stream.mapBuffer(reply, 'read'));
        if (how !== 'closed') await stream.unmapBuffer(reply);
      });
      const slow = await request('/1');
      globalThis.gc();
      expect(await isAll(await request('/2'), 2)).toBe(true);
      expect(await isAll(slow, 1)).toBe(true);
      await afterCollection(() => device.stats().cachedBytes).toBeGreaterThanOrEqual(2 * BYTES);
      expect(device.stats().liveBytes).toBe(0);
    },
  );

  test.for(
    Object.entries({
      'its device closes': ({ device }) => device.close(),
      'its buffer closes and the pool is trimmed': async ({ device, buffer }) => {
        buffer.close();
        await device.synchronize();
        await device.trim();
      },
    }),
  )('that a socket is still sending is not freed when %s', async ([, end]) => {
    const { device, stream } = await rig(open);
    const buffer = await device.allocShared('u8', BYTES);
    stream.fill(buffer, 7);
    const request = await serve(async (_, response) => response.end(await stream.mapBuffer(buffer, 'read')));
    const slow = await request('/');
    await end({ device, buffer });
    globalThis.gc();
    expect(await isAll(slow, 7)).toBe(true);
  });

  test.for(
    Object.entries({
      'its view': ({ view }) => view.close(),
      'its buffer': async ({ device, buffer }) => {
        buffer.close();
        await device.trim();
      },
      'its device': ({ device }) => device.close(),
    }),
  )('that zlib is still reading is whole after %s has closed', async ([, close]) => {
    const { device, stream } = await rig(open);
    const buffer = await device.allocShared('u8', BYTES);
    const view = buffer.subarray();
    const values = randomBytes(BYTES);
    stream.write(buffer, values);
    const zipped = promisify(gzip)(await stream.mapBuffer(view, 'read'), { level: 1 });
    await close({ device, buffer, view });
    globalThis.gc();
    expect(gunzipSync(await zipped).equals(values)).toBe(true);
  });

  test('that a file is being written from is not given to the next buffer', async () => {
    const { device, stream } = await rig(open);
    const path = join(scratchFolder(), 'out');
    await using file = await openFile(path, 'w');
    const buffer = await device.allocShared('u8', BYTES);
    const { pointer } = buffer;
    stream.fill(buffer, 3);
    const writing = file.write(await stream.mapBuffer(buffer, 'read'));
    buffer.close();
    await device.synchronize();
    const next = await device.allocShared('u8', BYTES);
    await Promise.all([stream.fill(next, 4), writing]);
    expect(next.pointer).not.toBe(pointer);
    expect((await readFile(path)).equals(Buffer.alloc(BYTES, 3))).toBe(true);
  });

  test('goes back to the pool at once if its array was never taken', async () => {
    const { device, stream } = await rig(open);
    const buffer = await device.allocShared('u8', 4096);
    const { pointer } = buffer;
    const gate = held(stream);
    stream.mapBuffer(buffer, 'write');
    const unmapped = stream.unmapBuffer(buffer);
    gate.release();
    await unmapped;
    buffer.close();
    expect((await device.allocShared('u8', 4096)).pointer).toBe(pointer);
  });

  test.for(
    Object.entries({
      'a view': (buffer) => Array(2).fill(buffer.subarray(0, 2)),
      'a lease': (buffer) => Array(2).fill(buffer.lease()),
      'the lease behind a view': (buffer, lease = buffer.lease()) => [lease.lease().subarray(0, 2), lease],
    }),
  )('is taken back by the next command once %s has closed', async ([, views]) => {
    const { device, stream, download } = await rig(open);
    const buffer = await device.allocShared('u32', 4);
    stream.fill(buffer, 1);
    const [mapped, closed] = views(buffer);
    const array = await stream.mapBuffer(mapped, 'readwrite');
    array[0] = 5;
    closed.close();
    expect(array[0]).toBe(5);
    const values = download(buffer);
    array[1] = 6;
    expect(array.length).toBe(0);
    expect(await values).toEqual([5, 1, 1, 1]);
  });

  test('stays mapped when another view of it closes', async () => {
    const { device, stream } = await rig(open);
    const buffer = await device.allocShared('u32', 4);
    const [parent, lease] = [buffer.subarray(0, 4), buffer.lease()];
    const array = await stream.mapBuffer(parent.subarray(0, 2), 'write');
    parent.close();
    lease.close();
    expect(array.length).toBe(2);
  });

  test('thousands of rows, mapped in any order, are told apart and unmapped at once', async () => {
    const { device, stream, download } = await rig(open);
    const rows = 1500;
    const buffer = await device.allocShared('u32', 2 * rows);
    stream.fill(buffer, 0);
    const order = Array.from({ length: rows }, (_, i) => (i * 7) % rows);
    const arrays = await Promise.all(
      order.map((row) => stream.mapBuffer(buffer.subarray(2 * row, 2 * row + 1), 'write')),
    );
    for (const [i, row] of order.entries()) {
      arrays[i][0] = row;
      expect(() => stream.fill(buffer.subarray(2 * row, 2 * row + 2), 0)).toThrow(gpuError('MAPPED'));
    }
    stream.fill(buffer.subarray(701, 702), 9);
    stream.unmapBuffer(buffer);
    const wanted = Array.from({ length: 2 * rows }, (_, i) => (i === 701 ? 9 : i % 2 ? 0 : i / 2));
    expect(await download(buffer)).toEqual(wanted);
  });
});

onEachDevice('a getter among the arguments', ({ open }) => {
  const withGetter = (object, key, effect) => {
    const value = object[key];
    return Object.defineProperty(object, key, {
      get() {
        effect();
        return value;
      },
    });
  };

  test.for(
    Object.entries({
      'closes an earlier buffer': [({ x }) => x.close(), 'CLOSED'],
      'maps an earlier buffer': [({ other, x }) => other.mapBuffer(x, 'read'), 'MAPPED'],
      "closes the kernel's program": [({ add }) => add.program.close(), 'CLOSED'],
      'closes the stream': [({ stream }) => stream.close(), 'CLOSED'],
      'closes the device': [({ device }) => device.close(), 'CLOSED'],
    }),
  )('that %s is noticed by a launch', async ([, [effect, code]]) => {
    const parts = await kernelRig(open);
    const { device, stream, add } = parts;
    const x = await device.allocShared('u32', 1);
    const args = withGetter([x, 1, 1], 2, () => effect({ ...parts, x }));
    expect(() => stream.launch(add, { threads: 1 }, args)).toThrow(gpuError(code));
    expect(stream.pending).toBe(0);
  });

  test('that closes a buffer is noticed by every other command, and by a graph', async () => {
    const { device, stream, add } = await kernelRig(open);
    const commands = [
      (x, options) => stream.write(x, new Uint32Array(1), options),
      (x, options) => stream.read(x, options),
      (x, options) => stream.fill(x, 0, options),
      (x, options) => stream.copy(x, device.alloc('u32', 1), options),
      (x, options) => stream.external({ writes: [x] }, () => {}, options),
      (x, options) => stream.mapBuffer(x, 'read', options),
      (x, options) => stream.free(x, options),
    ];
    for (const command of commands) {
      const x = await device.allocShared('u32', 1);
      const options = withGetter({ waitFor: [] }, 'waitFor', () => x.close());
      expect(() => command(x, options), String(command)).toThrow(gpuError('CLOSED'));
    }
    const x = device.alloc('u32', 1);
    const args = withGetter([x, 1, 1], 2, () => x.close());
    await expect(device.capture((recorder) => recorder.launch(add, { threads: 1 }, args))).rejects.toEqual(
      gpuError('CLOSED'),
    );
    expect(stream.pending).toBe(0);
  });
});
