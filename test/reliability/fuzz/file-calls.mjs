import { writeFile } from 'node:fs/promises';
import * as data from 'gpu-streams/data';
import { loadModel } from 'gpu-streams/models';
import sharp from 'sharp';
import { load } from './calls.mjs';

const nothing = () => {};
const abort = { signal: new AbortController().signal };
const following = { ...abort, onProgress: nothing };
const pair = () => Uint32Array.of(1, 2);

async function writeFiles() {
  await writeFile('rows.jsonl', '{"id":1,"tokens":[1,2]}\n{"id":2,"tokens":[3]}\n');
  await writeFile('tokens.bin', new Uint16Array(8));
  await data.saveTensors('weights.safetensors', { x: { data: pair() } });
  await sharp({ create: { width: 8, height: 8, channels: 3, background: 'red' } }).toFile('picture.png');
}

async function writeRows(path, array, indices, values, closeOptions) {
  const writer = await data.createNpyWriter(path, array);
  try {
    await writer.write(indices, values);
    await writer.close(closeOptions);
  } finally {
    await writer.abort();
  }
}

async function prepareModelCalls(device, path) {
  const model = await loadModel(device, path, { provider: 'cpu' });
  const upload = (values, shape) => device.defaultStream.upload(values, { shape });
  const inputs = [
    upload(new Float32Array(4), [1, 4]),
    upload(new BigInt64Array(2), [1, 2]),
    upload(new Uint8Array(1), [1]),
  ];
  const into = await model.run(device.defaultStream, inputs);
  const arrays = {
    input0: { data: new Float32Array(4), shape: [1, 4] },
    input1: { data: new BigInt64Array(2), shape: [1, 2] },
    mask: { data: new Uint8Array(1), shape: [1] },
  };
  await model.predict(arrays);
  const run = async (...given) => {
    for (const output of Object.values(await model.run(...given))) if (!into.includes(output)) output.close();
  };
  return ({ stream, event }) => ({
    loadModel: [loadModel, device, path, { provider: 'cpu', threads: 1, ...abort }],
    'model.predict': [(...given) => model.predict(...given), arrays, abort],
    'model.run': [run, stream, inputs, { into, waitFor: [event], ...abort }],
  });
}

/** Writes small files, and gives a function like `callsOn` for the calls that read or write them, and for their views. */
export async function prepareFileCalls(device, modelPath) {
  await writeFiles();
  const table = await data.openTable('rows.jsonl');
  const images = await data.openImages('picture.png', { size: 4 });
  const modelCallsOn = modelPath ? await prepareModelCalls(device, modelPath) : nothing;
  const tokens = { path: ['tokens.bin'], dtype: 'u16', as: 'i32', window: 2, stride: 2, offset: 0 };
  const look = { size: [4, 4], resize: 8, crop: 'center', flip: false, channels: 3, layout: 'nchw' };
  const decoding = { dtype: 'f32', mean: [0, 0, 0], std: 1, decoder: 'sharp', maxPixels: 64 };
  const buckets = { maxTokens: 4, maxSize: 2, poolSize: 2, shuffle: true, seed: 1 };
  const loadTensors = async (...given) => {
    for (const tensor of Object.values(await data.loadTensors(...given))) tensor.close?.();
  };

  return (objects) => ({
    'openDataset over files': [data.openDataset, { x: tokens }, { maxDecodedBytes: 64 }],
    openTable: [data.openTable, ['rows.jsonl'], { columns: ['id'], nulls: 0, threads: 1, ...following }],
    openImages: [data.openImages, ['picture.png'], { ...look, ...decoding, ...following }],
    loadTensors: [loadTensors, ['weights.safetensors'], { device, maxDecodedBytes: 64, ...abort }],
    saveTensors: [
      data.saveTensors,
      'saved.safetensors',
      { x: { data: pair(), shape: [2], dtype: 'u32' }, y: objects.buffer },
      { metadata: { note: '' }, ...abort },
    ],
    createNpyWriter: [
      writeRows,
      'rows.npy',
      { dtype: 'u32', shape: [2] },
      [0, 1],
      pair(),
      { allowMissing: true },
    ],
    'dataset.get': [(...given) => table.get(...given), 0],
    'dataset.lengths': [(...given) => table.lengths(...given), 'tokens'],
    'dataset.select': [(...given) => table.select(...given), [1, 0]],
    'dataset.split': [(...given) => void table.split(...given), [0.5, 0.5], { seed: 1 }],
    'dataset.pack': [(...given) => table.pack(...given), 'tokens', { length: 2, separator: 0, stride: 1 }],
    'dataset.map': [
      (...given) => void table.map(...given),
      nothing,
      { fields: { id: { dtype: 'i64', shape: [] } } },
    ],
    'images.paths': [(...given) => images.paths(...given), [0]],
    concat: [data.concat, [table, table]],
    mix: [data.mix, [{ dataset: table, weight: 1 }], { length: 2, seed: 1 }],
    bucketByLength: [
      (...given) => load(table, { batchSampler: data.bucketByLength(...given) }),
      table,
      'tokens',
      buckets,
    ],
    ...modelCallsOn(objects),
  });
}
