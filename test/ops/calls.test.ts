import { loadOps } from 'gpu-streams/ops';
import { expect, test } from 'vitest';
import { compileByRewrite } from '../../packages/core/dist/compile/opencl-on-cuda.js';
import { SOURCE } from '../../packages/ops/dist/source.js';
import { nvrtc, requestOf, TARGET } from '../kernels/support/compilers.ts';
import { onEachDevice } from '../support/devices.ts';
import { download, upload } from './support/floats.ts';

test.skipIf(!nvrtc)('the operations compile through the rewrite (needs NVRTC)', async () => {
  const { code } = await compileByRewrite(TARGET, requestOf(SOURCE, ['-DON_CUDA']));
  expect(Buffer.from(code).includes('top_k_bf16')).toBe(true);
});

onEachDevice('an operation', ({ open }) => {
  async function setUp() {
    const device = await open();
    return { device, stream: device.createStream(), ops: await loadOps(device) };
  }

  test('has no warnings, which a driver would print', async () => {
    const device = await open();
    const options = device.info.backend === 'cuda' ? ['-DON_CUDA', '-Werror'] : ['-Werror'];
    await expect(device.compile(SOURCE, { options })).resolves.toBeDefined();
  });

  test('is compiled once, fills a buffer of other floats, and keeps no memory', async () => {
    const { device, stream, ops } = await setUp();
    expect(await loadOps(device)).toBe(ops);
    const x = upload(
      stream,
      Array.from({ length: 5000 }, (_, i) => i % 1000),
      'f16',
    );
    const into = { values: device.alloc('f32', 3), indices: device.alloc('i32', 3) };
    await stream.synchronize();
    const { liveBytes } = device.stats();
    expect(ops.topK(stream, x, 3, { into })).toEqual(into);
    expect([await download(stream, into.values), await download(stream, into.indices)]).toEqual([
      [999, 999, 999],
      [999, 1999, 2999],
    ]);
    expect(device.stats().liveBytes).toBe(liveBytes);
  });

  test('refuses what does not fit, and queues nothing', async () => {
    const { device, stream, ops } = await setUp();
    const [x, states, mask] = [
      device.alloc('f32', [2, 3]),
      device.alloc('f32', [2, 3, 3]),
      device.alloc('u8', [2, 3]),
    ];
    const other = (await open()).alloc('f32', 3);
    const { liveBytes } = device.stats();
    for (const [call, words] of [
      [() => ops.softmax(stream, mask), 'the dtype of x'],
      [() => ops.softmax(stream, x.subarray(0, 1).reshape([])), 'the shape of x'],
      [() => ops.softmax(x, x), 'Stream'],
      [() => ops.softmax(stream, other), 'another opening'],
      [() => ops.normalize(stream, x, { into: x }), 'overlaps'],
      [() => ops.normalize(stream, x, { into: states }), 'the shape of into'],
      [() => ops.normalize(stream, x, { inot: x }), 'Did you mean into'],
      [() => ops.topK(stream, x, 4), 'from 1 to 3'],
      [() => ops.topK(stream, x, 3, { into: { indices: mask } }), 'the dtype of into.indices'],
      [() => ops.poolTokens(stream, x, mask, 'mean'), '[sequences, tokens, width]'],
      [() => ops.poolTokens(stream, states, mask.rows(1), 'mean'), 'the shape of mask'],
      [() => ops.poolTokens(stream, states, mask, 'sum'), "'mean'"],
      [() => ops.convert(stream, states, 'f16', { mean: [1, 2, 3] }), 'give axis'],
      [() => ops.convert(stream, x, 'f16', { mean: [1, 2] }), 'one for each channel'],
      [() => ops.convert(stream, x, 'f16', { std: 0 }), 'cannot be 0'],
      [() => ops.convert(stream, x, 'u8', { mean: 1 }), 'floats'],
    ])
      expect(call).toThrow(words);
    expect([stream.pending, device.stats().liveBytes]).toEqual([0, liveBytes]);
  });
});
