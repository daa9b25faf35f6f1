// Never run: types.test.ts passes it to the compiler.
import type { Device, DeviceBuffer } from 'gpu-streams';
import {
  bucketByLength,
  concat,
  createNpyWriter,
  DataLoader,
  type Dataset,
  type ExtraField,
  type Fields,
  type HostTensor,
  type ListField,
  loadTensors,
  mix,
  openDataset,
  openImages,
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

const fields = {
  x: { dtype: 'u8', shape: [] },
  title: { dtype: 'string', shape: [] },
  body: { dtype: 'bytes', shape: [] },
} as const;
const get = () => ({ x: 1, title: '', body: new Uint8Array(), id: 1n });
for await (const { data, extra } of new DataLoader({ length: 1, fields, get }, { batchSize: 1 })) {
  extra satisfies { title: string[]; body: Uint8Array[]; id: bigint[] };
  // @ts-expect-error Strings are not among the arrays.
  data.title;
}
for await (const { extra } of new DataLoader(await openImages('photos', { size: 8 }), { batchSize: 1 }))
  extra.path satisfies string[];

(await loadTensors('x', { device })) satisfies Record<string, DeviceBuffer>;
(await loadTensors('x')) satisfies Record<string, HostTensor>;

const writer = await createNpyWriter('x.npy', { dtype: 'f32', shape: [1] });
// @ts-expect-error The values must be of the writer's dtype.
await writer.write([0], new Int32Array(1));

// What was written for fields of a fixed size goes on compiling.
const widthOf = ({ fields }: Dataset): number[] => Object.values(fields).flatMap(({ shape }) => shape);
widthOf(dataset);
export async function firstOf<F extends Fields>(source: Dataset<F>, name: keyof F & string) {
  for await (const batch of new DataLoader(source, { batchSize: 1 }))
    batch.data[name].byteLength satisfies number;
  return (await source.get(0))[name].byteLength;
}

declare const table: Dataset<{ tokens: ListField<'u16'>; text: ExtraField<'string'> }>;
(await table.get(0)) satisfies { tokens: Uint16Array; text: string };
// @ts-expect-error A shape of a list is not all numbers.
widthOf(table);
widthOf(table.pack('tokens', { length: 8 }));
(await table.pack('text', { length: 8 }).get(0)).text satisfies Uint8Array;
const batchSampler = bucketByLength(table, 'tokens', { maxTokens: 8 });
for await (const batch of new DataLoader(concat([table]), { device, batchSampler, padValue: 1 }))
  batch.data.tokens satisfies DeviceBuffer<'u16'>;
const encoded = table.map(({ text }) => ({ ids: [text.length] }), {
  fields: { ids: { dtype: 'i32', shape: [null] } },
});
for await (const { data } of new DataLoader(encoded, { batchSize: 1 })) data.ids satisfies Int32Array;
