// Never run: types.test.ts passes it to the compiler.
import type { Device, DeviceBuffer } from 'gpu-streams';
import {
  concat,
  createNpyWriter,
  DataLoader,
  type Dataset,
  type HostTensor,
  loadTensors,
  mix,
  openDataset,
} from 'gpu-streams/data';

declare const device: Device;

const dataset = await openDataset({
  x: { path: 'x-*.npy', dtype: 'u8', as: 'f32' },
  y: { data: new Int32Array(1) },
});
dataset satisfies Dataset;
(await dataset.get(0)) satisfies { x: Float32Array; y: Int32Array };

const [training, validation] = dataset.split([0.9, 0.1]);
const views = mix([{ dataset: concat([training, validation.select([0])]), weight: 1 }]);
for await (const { data } of new DataLoader(views, { device, batchSize: 1 }))
  data.x satisfies DeviceBuffer<'f32'>;

const mapped = dataset.map(({ x }, { random }) => ({ z: [x[0] ?? 0, random()] }), {
  fields: { z: { dtype: 'f64', shape: [2] } },
});
const collate = (samples: { z: number[] }[]) => ({ z: Float64Array.from(samples.flatMap(({ z }) => z)) });
for await (const { data } of new DataLoader(mapped, { batchSize: 1, collate })) data.z satisfies Float64Array;
for await (const { data } of new DataLoader(dataset.map('flip.js'), { batchSize: 1 }))
  data.y satisfies Int32Array;

new DataLoader(
  { length: 1, fields: {}, get: (index, { epoch }) => ({ sum: index + epoch }) },
  { batchSize: 1, onError: (_, index) => index satisfies number },
);

(await loadTensors('x', { device })) satisfies Record<string, DeviceBuffer>;
(await loadTensors('x')) satisfies Record<string, HostTensor>;

const writer = await createNpyWriter('x.npy', { dtype: 'f32', shape: [1] });
// @ts-expect-error The values must be of the writer's dtype.
await writer.write([0], new Int32Array(1));
