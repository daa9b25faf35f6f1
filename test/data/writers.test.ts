import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import { dtypes } from 'gpu-streams';
import { createNpyWriter, loadTensors, NpyWriter, openDataset, saveTensors } from 'gpu-streams/data';
import { describe, expect, test } from 'vitest';
import { failureOf, gpuError, held, range } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { runNumpy, scratch } from './support/files.ts';
import { loaderOf, numbered, readField } from './support/loading.ts';

const NUMPY_DTYPES = Object.keys(dtypes).filter((dtype) => dtype !== 'bf16');
const NUMPY_NAMES = { u: 'uint', i: 'int', f: 'float' };

/** The numbers 0, 1, 2 and 3 as a dtype. */
function counting(dtype) {
  if (dtype === 'f16') return Uint16Array.of(0, 0x3c00, 0x4000, 0x4200);
  return dtypes[dtype].Array.from(range(4), /[ui]64/.test(dtype) ? BigInt : Number);
}
const described = (dtype) => `${NUMPY_NAMES[dtype[0]]}${dtype.slice(1)} (2, 2) [0, 1, 2, 3]`;
const DESCRIBE = 'def describe(a): print(a.dtype, a.shape, a.astype(int).ravel().tolist())';

describe('saveTensors', () => {
  test("writes what Python's safetensors reads", async (context) => {
    const { folder, path } = scratch();
    const tensors = Object.fromEntries(
      NUMPY_DTYPES.map((dtype) => [dtype, { data: counting(dtype), shape: [2, 2], dtype }]),
    );
    const others = {
      größe: Uint8Array.of(9, 1, 2, 3).subarray(1),
      scalar: { data: Float64Array.of(5), shape: [] },
      none: new Int8Array(),
    };
    await saveTensors(path('x'), { ...others, ...tensors }, { metadata: { format: 'pt' } });
    const printed = runNumpy(
      context,
      folder,
      `${DESCRIBE}
from safetensors import safe_open
with safe_open('x', 'np') as f:
  print(f.metadata())
  for name in ${JSON.stringify([...NUMPY_DTYPES, ...Object.keys(others)])}: describe(f.get_tensor(name))`,
      ['safetensors'],
    );
    expect(printed.split('\n')).toEqual([
      "{'format': 'pt'}",
      ...NUMPY_DTYPES.map(described),
      'uint8 (3,) [1, 2, 3]',
      'float64 () [5]',
      'int8 (0,) []',
    ]);
  });

  test('takes what loadTensors gives, and replaces the file behind a link', async () => {
    const { folder, path, write } = scratch();
    const tensors = { w: { dtype: 'bf16', shape: [2, 1], data: Uint16Array.of(0x3f80, 0x4000) } };
    symlinkSync(write('old', 'old'), path('link'));
    await saveTensors(path('link'), tensors);
    await saveTensors(path('link'), await loadTensors(path('link')));
    expect(await loadTensors(path('old'))).toEqual(tensors);
    expect([lstatSync(path('link')).isSymbolicLink(), readdirSync(folder)]).toEqual([true, ['link', 'old']]);
  });

  test('refuses bad arguments and paths, and an abort leaves the old file', async () => {
    const { folder, path, write } = scratch();
    const [old, x] = [write('old', 'old'), new Uint8Array(2)];
    await expect(saveTensors(old, { x: [1] })).rejects.toThrow(/tensor 'x' to be a DeviceBuffer/);
    await expect(saveTensors(old, new Map([['x', x]]))).rejects.toThrow(/plain object/);
    await expect(saveTensors(old, { x: { data: x, shape: [3] } })).rejects.toThrow(/does not fit/);
    await expect(saveTensors(old, { __metadata__: x })).rejects.toThrow(/cannot be named/);
    await expect(saveTensors(old, { x }, { metadata: { step: 1 } })).rejects.toThrow(/metadata.step/);
    await expect(saveTensors(path('x.npz'), { x })).rejects.toThrow(/writes safetensors/);
    await expect(saveTensors(folder, { x })).rejects.toThrow(/is a folder/);
    expect(await failureOf(saveTensors(path('no/x'), { x }))).toEqual(gpuError('BAD_DATA'));
    const controller = new AbortController();
    const saving = saveTensors(old, { x }, { signal: controller.signal });
    controller.abort();
    expect(await failureOf(saving)).toBe(controller.signal.reason);
    expect([readdirSync(folder), readFileSync(old, 'utf8')]).toEqual([['old'], 'old']);
  });
});

describe('createNpyWriter', () => {
  const array = { dtype: 'u8', shape: [4] };

  test('writes what NumPy reads', async (context) => {
    const { folder, path } = scratch();
    for (const dtype of NUMPY_DTYPES) {
      await using writer = await createNpyWriter(path(`${dtype}.npy`), { dtype, shape: [2, 2] });
      await Promise.all([
        writer.write([1], counting(dtype).subarray(2)),
        writer.write([0, -1], counting(dtype)),
      ]);
    }
    await (await createNpyWriter(path('empty.npy'), { dtype: 'i8', shape: [0] })).close();
    const script = `${DESCRIBE}\nfor name in ${JSON.stringify([...NUMPY_DTYPES, 'empty'])}: describe(np.load(name + '.npy'))`;
    expect(runNumpy(context, folder, script).split('\n')).toEqual([
      ...NUMPY_DTYPES.map(described),
      'int8 (0,) []',
    ]);
  });

  test("keeps a row's later values, and bfloat16", async () => {
    const path = scratch().path('x.npy');
    const writer = await createNpyWriter(path, { dtype: 'bf16', shape: [3] });
    const writes = [
      writer.write([2, 0, 2, 0], Uint16Array.of(1, 2, 3, 4)),
      writer.write([1, 0], Uint16Array.of(5, 6)),
    ];
    expect(existsSync(path)).toBe(false);
    await Promise.all([...writes, writer.close(), writer.close()]);
    expect(await readField(path)).toMatchObject({ dtype: 'bf16', values: [6, 5, 3] });
    expect(await failureOf(writer.write([0], Uint16Array.of(1)))).toEqual(gpuError('CLOSED'));
  });

  test('that lacks rows throws and keeps what it has, and only an abort gives that up', async () => {
    const { folder, path } = scratch();
    const partly = async () => {
      const writer = await createNpyWriter(path('x.npy'), array);
      await writer.write([0, 2], Uint8Array.of(7, 8));
      return writer;
    };
    const aborted = await partly();
    await aborted.abort();
    expect(await failureOf(aborted.close())).toEqual(gpuError('CLOSED'));
    expect(readdirSync(folder)).toEqual([]);

    await expect((await partly())[Symbol.asyncDispose]()).rejects.toThrow(/rest are in .*x\.npy\.incomplete/);
    expect(readdirSync(folder)).toEqual(['x.npy.incomplete']);
    expect((await readField(path('x.npy.incomplete'))).values).toEqual([7, 0, 8, 0]);

    const writer = await partly();
    await expect(writer.close()).rejects.toThrow(/2 of its 4 rows were never written, the first being row 1/);
    await expect(writer.write([1, 4], Uint8Array.of(1, 1))).rejects.toThrow(RangeError);
    await writer.write([3], Uint8Array.of(9));
    await writer.close({ allowMissing: true });
    expect((await readField(path('x.npy'))).values).toEqual([7, 0, 8, 9]);
  });

  test('takes many rows in one write, as their indices were at the call, and the last of each counts', async () => {
    const { path } = scratch();
    const rows = 300_000;
    await using writer = await createNpyWriter(path('x.npy'), { dtype: 'u32', shape: [rows] });
    const indices = Uint32Array.from({ length: 2 * rows }, (_, i) => i % rows);
    const writing = writer.write(
      indices,
      indices.map((_, i) => i),
    );
    indices.fill(0);
    await writing;
    await writer.close();
    expect((await loadTensors(path('x.npy'))).x.data).toEqual(
      Uint32Array.from({ length: rows }, (_, i) => rows + i),
    );
  });

  test('refuses what does not fit, and goes on', async () => {
    const { path } = scratch();
    await expect(createNpyWriter(path('x'), { dtype: 'u8', shape: [] })).rejects.toThrow(RangeError);
    await expect(createNpyWriter(path('x'), { dtype: 'u8', shape: [2 ** 30, 2 ** 40] })).rejects.toThrow(
      /impossibly large/,
    );
    const writer = await createNpyWriter(path('x'), array);
    await expect(writer.write([4], Uint8Array.of(1))).rejects.toThrow(/from -1 to 3/);
    await expect(writer.write([0], Int8Array.of(1))).rejects.toThrow(/Uint8Array/);
    await expect(writer.write([0], Uint8Array.of(1, 2))).rejects.toThrow(/1 rows of 1 values, but got 2/);
    expect(inspect(writer)).toBe('NpyWriter <u8 [ 4 ], 4 rows missing>');
    expect(() => new NpyWriter()).toThrow(/createNpyWriter/);
    await writer.write(range(4), new Uint8Array(4));
    await writer.close();
  });
});

onEachDevice('the writers', ({ open }) => {
  test('save a buffer as its queued work leaves it', async () => {
    const device = await open();
    const path = scratch().path('x');
    using stream = device.createStream();
    using x = device.alloc('i32', [2, 2]);
    const gate = held(stream);
    stream.fill(x, -3);
    const saving = saveTensors(path, { x, row: x.rows(1, 2) });
    setTimeout(gate.release, 20);
    await saving;
    expect(await loadTensors(path)).toMatchObject({
      x: { shape: [2, 2], data: new Int32Array(4).fill(-3) },
      row: { shape: [1, 2] },
    });
  });

  test("put a loader's shuffled and padded batches back in order, with no wait between them", async () => {
    const path = scratch().path('x.npy');
    const writer = await createNpyWriter(path, { dtype: 'u32', shape: [50, 3] });
    const writes = [];
    for await (const batch of loaderOf(await numbered(50), {
      device: await open(),
      batchSize: 8,
      shuffle: true,
      lastBatch: 'pad',
    }))
      writes.push(writer.write(batch.indices, batch.data.x));
    await Promise.all([...writes, writer.close()]);
    expect((await readField(path)).values).toEqual(range(150, (i) => i + 1));
  });
});

describe.for(['npy', 'safetensors'])('an unfinished %s file', (kind) => {
  const script = fileURLToPath(new URL('./support/unfinished-write.js', import.meta.url));

  function write(ending, limit = 'unlimited') {
    const { folder, path, write } = scratch();
    const command = [process.execPath, script, kind, write('result', 'old'), ending];
    const { stdout, signal } = spawnSync('sh', ['-c', `ulimit -f ${limit} && exec "$@"`, 'sh', ...command]);
    expect(readFileSync(path('result'), 'utf8')).toBe('old');
    return {
      stdout: String(stdout),
      signal,
      others: readdirSync(folder)
        .filter((name) => name !== 'result')
        .map(path),
    };
  }

  test('that a kill leaves behind is hidden, and cannot be opened', async () => {
    const { signal, others } = write('kill');
    expect([signal, others]).toEqual(['SIGKILL', [expect.stringMatching(/\/\.result\.\w+\.partial$/)]]);
    await expect(openDataset({ x: others[0] })).rejects.toThrow(/wrong magic number/);
  });

  test('is removed when the process exits, or the disk takes no more', () => {
    expect(write('exit').others).toEqual([]);
    expect(write('fail', 1000)).toMatchObject({ stdout: 'BAD_DATA EFBIG\n', others: [] });
  });
});
