import { GpuEvent, SharedBuffer } from 'gpu-streams';
import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { afterCollection, delays, failureOf, gpuError, held, kernelRig, range, rig } from './support/rig.ts';

onEachDevice('shared memory', ({ open }) => {
  /** `x` is a shared buffer that holds 1, 2, 3, 4. */
  async function sharedRig(makeRig = rig) {
    const parts = await makeRig(open);
    const x = await parts.device.allocShared('u32', 4);
    await parts.stream.write(x, Uint32Array.of(1, 2, 3, 4));
    return { ...parts, x };
  }

  test('the host writes, a kernel works in place and the host reads, with no staging', async () => {
    const { device, stream, add } = await kernelRig(open);
    const { stagingBytes } = device.stats();
    const x = await device.allocShared('u32', 1000);
    expect(x).toBeInstanceOf(SharedBuffer);
    const mapping = stream.mapBuffer(x, 'write');
    expect(mapping.event).toBeInstanceOf(GpuEvent);
    (await mapping).set(range(1000));
    stream.unmapBuffer(x);
    stream.launch(add, { threads: 1000 }, [x, 5, 1000]);
    expect(await stream.mapBuffer(x, 'read')).toStrictEqual(Uint32Array.from(range(1000, (i) => i + 5)));
    expect(device.stats().stagingBytes).toBe(stagingBytes);
  });

  test('readwrite shows the values and keeps the changes', async () => {
    const { stream, x, download } = await sharedRig();
    (await stream.mapBuffer(x, 'readwrite'))[1] *= 10;
    stream.unmapBuffer(x);
    expect(await download(x)).toEqual([1, 20, 3, 4]);
  });

  test('parts map on their own, and leave the rest to the device', async () => {
    const { stream, other, x, download } = await sharedRig();
    const [head, tail] = [x.subarray(0, 1), x.reshape([2, 2]).rows(1, 2)];
    expect(tail).toBeInstanceOf(SharedBuffer);
    const [first, last] = await Promise.all([
      stream.mapBuffer(head, 'write'),
      other.mapBuffer(tail, 'readwrite'),
    ]);
    expect([first.buffer.byteLength, ...last]).toEqual([4, 3, 4]);
    await stream.fill(x.subarray(1, 2), 20);
    first[0] = 10;
    other.unmapBuffer(head);
    last[1] = 40;
    stream.unmapBuffer(tail);
    expect(await download(x)).toEqual([10, 20, 3, 40]);
  });

  test('a command that touches mapped bytes throws MAPPED, from the call to mapBuffer on', async () => {
    const { device, stream, other, add, x } = await sharedRig(kernelRig);
    const y = device.alloc('u32', 4);
    const graph = await device.capture((recorder) => recorder.fill(x, 0));
    held(stream);
    stream.mapBuffer(x.subarray(3, 4), 'read');
    for (const use of [
      () => other.write(x, new Uint32Array(4)),
      () => other.read(x),
      () => other.copy(x, y),
      () => other.copy(y, x),
      () => other.fill(x.subarray(2, 4), 0),
      () => other.launch(add, { threads: 1 }, [x, 1, 1]),
      () => other.launchGraph(graph),
      () => other.external({ reads: [x] }, () => {}),
      () => other.mapBuffer(x, 'read'),
    ]) {
      expect(use, String(use)).toThrow(gpuError('MAPPED'));
    }
    expect(other.pending).toBe(0);
  });

  test('only a mapped range can be unmapped, once', async () => {
    const { stream, x } = await sharedRig();
    expect(() => stream.unmapBuffer(x)).toThrow(gpuError('NOT_MAPPED'));
    await stream.mapBuffer(x.subarray(0, 2), 'read');
    expect(() => stream.unmapBuffer(x.subarray(0, 1))).toThrow(gpuError('NOT_MAPPED'));
    stream.unmapBuffer(x.subarray(0, 2));
    expect(() => stream.unmapBuffer(x.subarray(0, 2))).toThrow(gpuError('NOT_MAPPED'));
  });

  test('unmapping a buffer ends every mapping within it', async () => {
    const { stream, x, download } = await sharedRig();
    for (const start of [0, 2]) (await stream.mapBuffer(x.subarray(start, start + 1), 'write')).fill(9);
    stream.unmapBuffer(x);
    expect(await download(x)).toEqual([9, 2, 9, 4]);
  });

  test('only a shared buffer maps, in one of three modes', async () => {
    const { device, stream, x } = await sharedRig();
    expect(() => stream.mapBuffer(device.alloc('u32', 1), 'read')).toThrow(TypeError);
    expect(() => stream.mapBuffer(x, 'append')).toThrow(TypeError);
    await stream.fill(x, 0);
  });

  test.for(delays)('a map waits for writers and readers behind $behind elsewhere', async ({ delay }) => {
    const parts = await sharedRig(kernelRig);
    const { device, stream, other, add, x, download } = parts;
    delay(parts);
    stream.launch(add, { threads: 4 }, [x, 10, 4]);
    expect([...(await other.mapBuffer(x, 'read'))]).toEqual([11, 12, 13, 14]);
    other.unmapBuffer(x);

    const copy = device.alloc('u32', 4);
    delay(parts);
    stream.copy(copy, x);
    (await other.mapBuffer(x, 'write')).fill(0);
    other.unmapBuffer(x);
    expect(await download(copy)).toEqual([11, 12, 13, 14]);
  });

  test.for(
    Object.entries({
      'unmapBuffer detaches the array': [({ stream, x }) => stream.unmapBuffer(x), []],
      'closing the buffer leaves the array whole': [({ x }) => x.close(), [1, 2, 3, 4]],
      'closing the device leaves the array whole': [({ device }) => device.close(), [1, 2, 3, 4]],
    }),
  )('%s', async ([, [end, values]]) => {
    const parts = await sharedRig();
    const array = await parts.stream.mapBuffer(parts.x, 'readwrite');
    const bytes = new Uint8Array(array.buffer);
    const ended = end(parts);
    if (parts.device.closed) await ended;
    expect([Array.from({ length: array.length }, (_, i) => array[i]), bytes.length]).toEqual([
      values,
      4 * values.length,
    ]);
  });

  test('a stale array never reaches the next user of its memory', async () => {
    const { device, stream, x, download } = await sharedRig();
    const stale = await stream.mapBuffer(x, 'write');
    x.close();
    await device.synchronize();
    const next = await device.allocShared('u32', 4);
    await stream.fill(next, 7);
    stale[0] = 99;
    expect(await download(next)).toEqual([7, 7, 7, 7]);
  });

  test('a mapped array keeps its memory when the buffer is forgotten', async () => {
    const { device, stream } = await rig(open);
    const array = await stream.mapBuffer(await device.allocShared('u8', 1000), 'write');
    device.alloc('u8', 1);
    await afterCollection(() => device.stats().liveBytes).toBe(1000);
    expect(array.fill(3)[999]).toBe(3);
  });

  test('a map that is skipped leaves nothing mapped', async () => {
    const { stream, x, download } = await sharedRig();
    const gate = held(stream);
    const mapping = stream.mapBuffer(x, 'write');
    gate.fail(new Error('skipped'));
    expect((await failureOf(mapping)).message).toBe('skipped');
    stream.fill(x, 5);
    expect(await download(x)).toEqual([5, 5, 5, 5]);
  });
});
