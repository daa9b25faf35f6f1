import { ok } from 'node:assert';
import { randomFillSync } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Device } from 'gpu-streams';
import { loadTensors, saveTensors } from 'gpu-streams/data';
import { CORE, defineSuite, timePer, withCpu } from '../harness/index.js';
import { MIB } from '../support/data.js';

const OURS = 'gpu-streams';
const THEIRS = "safetensors' load_file";

/** As in a language model: each layer has a matrix of 32 MiB and a small vector. */
const SIDE = 4096;
const MATRIX_BYTES = 2 * SIDE * SIDE;

/** Each round starts with no memory kept from the last, as a program's one load does. */
async function load(device: Device, path: string, bytes: number, expected: Uint16Array) {
  await device.trim();
  const before = process.memoryUsage.rss();
  let peak = before;
  const watch = setInterval(() => {
    peak = Math.max(peak, process.memoryUsage.rss());
  }, 5);
  const loading = () => loadTensors(path, { device });
  let tensors: Awaited<ReturnType<typeof loading>> = {};
  const samples = await withCpu(async () => {
    const time = await timePer(1, async () => {
      tensors = await loading();
    });
    return { rate: bytes / time / 1000 };
  }).finally(() => clearInterval(watch));

  const matrix = Object.values(tensors).findLast(({ shape }) => shape.length === 2);
  const values = matrix && (await device.defaultStream.read(matrix));
  ok(values && Buffer.from(values.buffer).equals(Buffer.from(expected.buffer)), 'wrong values arrived');
  for (const tensor of Object.values(tensors)) tensor.close();
  return { ...samples, growth: (peak - before) / MIB };
}

export default defineSuite({
  title: 'Weights from a safetensors file in the page cache, loaded onto the device',
  async run(bench) {
    const { device } = bench;
    const layers = bench.quick ? 2 : 64;
    const folder = await mkdtemp(join(tmpdir(), 'gpu-streams-bench-'));
    await using _folder = { [Symbol.asyncDispose]: () => rm(folder, { recursive: true }) };
    const path = join(folder, 'model.safetensors');
    const data = randomFillSync(new Uint16Array(SIDE * SIDE));
    const entries = Array.from({ length: layers }, (_, layer) => [
      [`${layer}.weight`, { data, dtype: 'bf16', shape: [SIDE, SIDE] }],
      [`${layer}.norm`, { data: data.subarray(0, SIDE), dtype: 'bf16' }],
    ]);
    await saveTensors(path, Object.fromEntries(entries.flat()));

    const onCuda = device.info.backend === 'cuda';
    if (!onCuda) bench.absent('safetensors', 'it loads only onto CUDA devices');
    const peer = onCuda ? await bench.python('safetensors', 'tensors.py', { args: [path] }) : undefined;
    const title = `${(layers * MATRIX_BYTES) / MIB} MiB in ${2 * layers} tensors`;
    const growths: number[] = [];
    const result = await bench.compare({
      title,
      metrics: { rate: 'GB/s', CPU: CORE },
      rounds: 3,
      contestants: {
        [OURS]: async () => {
          const samples = await load(device, path, layers * MATRIX_BYTES, data);
          growths.push(samples.growth);
          return samples;
        },
        [THEIRS]: peer?.round('load'),
      },
    });
    bench.target(
      `${title}: rate over ${THEIRS}`,
      result(OURS, 'rate').median / result(THEIRS, 'rate').median,
      { atLeast: 2 },
    );
    // On a CPU device the tensors themselves are host memory.
    if (device.info.kind === 'gpu') bench.record(`${title}: peak growth of the resident set`, 'MiB', growths);
  },
});
