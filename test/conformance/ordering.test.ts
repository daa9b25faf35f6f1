import { describe, expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { delays, held, kernelRig, range, rig, staysPending } from './support/rig.ts';

onEachDevice('automatic ordering', ({ open }) => {
  describe.for(delays)('with the first stream behind $behind', ({ delay }) => {
    /** `x` holds 1, 2, 3, 4, and `stream` is delayed. */
    async function delayed() {
      const parts = await kernelRig(open);
      const [x, y] = [await parts.upload([1, 2, 3, 4]), await parts.upload([0, 0, 0, 0])];
      delay(parts);
      return { ...parts, x, y };
    }

    test('a read waits for an earlier write', async () => {
      const { stream, other, add, x } = await delayed();
      stream.launch(add, { threads: 4 }, [x, 10, 4]);
      expect([...(await other.read(x))]).toEqual([11, 12, 13, 14]);
    });

    test('a write waits for an earlier read', async () => {
      const { stream, other, sum, x, y, download } = await delayed();
      stream.launch(sum, { threads: 4 }, [y, x, x, 4]);
      other.write(x, new Uint32Array(4));
      expect(await download(y)).toEqual([2, 4, 6, 8]);
    });

    test('a write waits for every earlier reader, not just the last', async () => {
      const { device, stream, other, x, y, download } = await delayed();
      stream.copy(y, x);
      other.read(x);
      device.createStream().fill(x, 0);
      expect(await download(y)).toEqual([1, 2, 3, 4]);
    });

    test('a write waits for an earlier write, even if they share one element', async () => {
      const { device, stream, other, x, download } = await delayed();
      stream.fill(x.subarray(0, 3), 7);
      other.fill(x.reshape([2, 2]).rows(1, 2), 8);
      await device.synchronize();
      expect(await download(x)).toEqual([7, 7, 8, 8]);
    });

    test('a partial overwrite does not hide the writer of the rest', async () => {
      const { stream, other, x } = await delayed();
      stream.fill(x, 7);
      stream.fill(x.subarray(1, 3), 8);
      expect([...(await other.read(x.subarray(3, 4)))]).toEqual([7]);
    });

    test('a read of the whole waits for the writers of all its parts', async () => {
      const { stream, other, x, download } = await delayed();
      stream.fill(x.subarray(0, 1), 7);
      other.fill(x.subarray(3, 4), 8);
      expect(await download(x)).toEqual([7, 2, 3, 8]);
    });

    test('a chain through many streams runs in the order of the calls', async () => {
      const { device, stream, add, sum, x, download } = await delayed();
      for (const next of [stream, ...range(7, () => device.createStream())]) {
        next.launch(sum, { threads: 4 }, [x, x, x, 4]);
        next.launch(add, { threads: 4 }, [x, 1, 4]);
        next.close();
      }
      expect(await download(x)).toEqual([511, 767, 1023, 1279]);
    });
  });

  test('disjoint views run side by side', async () => {
    const { stream, other, upload } = await rig(open);
    const x = await upload([1, 2, 3, 4]);
    held(stream);
    const late = stream.fill(x.subarray(1, 3), 7);
    other.fill(x.subarray(0, 1), 8);
    expect([...(await other.read(x.subarray(3, 4)))]).toEqual([4]);
    expect(late.query()).toBe(false);
  });

  test('const arguments are shared, and the same argument without const is not', async () => {
    const { device, stream, other, add, sum, upload, download } = await kernelRig(open);
    const x = await upload([1, 2]);
    const [a, b] = range(2, () => device.alloc('u32', 2));
    held(stream);
    stream.launch(sum, { threads: 2 }, [a, x, x, 2]);
    other.launch(sum, { threads: 2 }, [b, x, x, 2]);
    expect(await download(b)).toEqual([2, 4]);
    expect(await staysPending(other.launch(add, { threads: 2 }, [x, 0, 2]))).toBe(true);
  });

  test('a command waits for the one it conflicts with, not for the rest of that stream', async () => {
    const { stream, busy, upload, download } = await kernelRig(open);
    const x = await upload([1]);
    busy(stream, 10);
    stream.fill(x, 7);
    held(stream);
    expect(await download(x)).toEqual([7]);
  });
});
