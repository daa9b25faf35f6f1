import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { saveTensors } from 'gpu-streams/data';
import { expect } from 'vitest';
import { range } from '../../conformance/support/rig.ts';
import { idx } from '../../data/support/files.ts';
import { array, test, workplace } from './support.ts';

const close = (values) => values.map((value) => expect.closeTo(value, 5));

test('the output has the rows of all shards in order, and the report and the trace tell of the run', async () => {
  const w = workplace({ 'a2.npy': array('f32', [70, 3]), 'a10.npy': array('f32', [33, 3], (i) => 210 + i) });
  const report = await w.infer('copy_any a*.npy --out out.npy --batch-size 5 --trace trace.json');
  expect(w.load()).toEqual({ dtype: 'f32', shape: [103, 3], values: range(309) });
  expect(w.results()).toEqual(['out.npy']);
  expect(report).toMatchObject({
    samples: 103,
    resumed: 0,
    samplesPerSecond: 103 / report.seconds,
    slowest: expect.stringMatching(/^(reading|copying|model|writing)$/),
    result: { outputs: [{ name: 'y', file: w.at('out.npy'), dtype: 'f32', shape: [103, 3] }] },
    trace: w.at('trace.json'),
  });
  expect(w.json('trace.json').traceEvents.filter(({ name }) => name === 'model.onnx')).toHaveLength(21);
  expect(w.json('out.sources.json')).toMatchObject({
    rows: 103,
    files: [
      { path: 'a2.npy', rows: 70 },
      { path: 'a10.npy', rows: 33 },
    ],
  });
});

test('without --json it shows progress, then the rate, and blames no stage of a short run', async () => {
  const w = workplace({ 'a.npy': array('f32', [7, 3]) });
  const { status, stdout, stderr } = await w.run('copy_any a.npy --out out');
  expect(status, stderr).toBe(0);
  expect(stderr).toMatch(/Running .*\d+%/);
  expect(stdout).toMatch(/Rate +[\d,]+ samples\/s\nOutput .*\/out\.npy: f32 \[7, 3\]\nSources .*\n$/);
});

test('a model with a fixed batch size gets a padded last batch, and samples made flat', async () => {
  const w = workplace({ 'a.npy': array('f64', [12, 2, 3]) });
  expect(await w.infer('copy_fives a.npy --out out.npy')).toMatchObject({ batchSize: 5 });
  expect(w.load()).toEqual({ dtype: 'f32', shape: [12, 6], values: range(72) });
});

test.for([
  ['', (x) => x],
  [' --divide 255 --mean 0.25 --std 0.5', (x) => (x / 255 - 0.25) / 0.5],
  [' --divide 1 --std 1/2', (x) => 2 * x],
])('IDX pictures get a channel axis, and are scaled with "%s"', async ([options, expected]) => {
  const pixels = Uint8Array.from(range(24, (i) => 11 * i));
  const w = workplace({ pictures: idx(8, [4, 2, 3], pixels) });
  await w.infer(`copy_grey pictures --out out.npy${options}`);
  expect(w.load()).toEqual({ dtype: 'f32', shape: [4, 1, 2, 3], values: close([...pixels].map(expected)) });
});

test.for([
  [[2, 4, 5], (i) => Math.floor(i / 20) % 2],
  [[4, 5, 2], (i) => i % 2],
])('each channel of %j has its own mean', async ([shape, channelOf]) => {
  const w = workplace({ 'a.npy': array('f32', [3, ...shape]) });
  await w.infer('copy_any a.npy --out out.npy --mean 1,-1000 --std 2');
  expect(w.load().values).toEqual(range(120, (i) => (i - [1, -1000][channelOf(i)]) / 2));
});

test('several inputs come from named files or one archive, and several outputs get a file each', async () => {
  const w = workplace({
    'x.npy': array('f32', [9, 4]),
    'ids.npy': array('u8', [9, 2], (i) => i % 10),
    'mask.npy': array('u8', [9], (i) => i % 2),
  });
  const rest = '--out out.npy --outputs same,positive --batch-size 4 --force';
  await w.infer(`mixed x.npy words=ids.npy mask=mask.npy --feed input1=words ${rest}`);
  expect(w.results()).toEqual(['out.positive.npy', 'out.same.npy']);
  expect(w.load('out.same.npy').values).toEqual(range(36));
  const positive = readFileSync(w.at('out.positive.npy'));
  expect(w.load('out.positive.npy')).toMatchObject({ dtype: 'u8', values: expect.arrayContaining([0, 1]) });

  const tensorOf = (name, Values) => ({ data: Values.from(w.load(name).values), shape: w.load(name).shape });
  await saveTensors(w.at('all.safetensors'), {
    mask: tensorOf('mask.npy', Uint8Array),
    input1: tensorOf('ids.npy', Int32Array),
    features: tensorOf('x.npy', Float64Array),
  });
  await w.infer(`mixed all.safetensors --feed features ${rest}`);
  expect(readFileSync(w.at('out.positive.npy'))).toEqual(positive);
});

const MIXED = 'mixed four.npy input1=four.npy mask=flags.npy';

test.for([
  ['copy_grey four.npy', /input x takes samples of f32 \[1, 2, 3\], but x has samples of \[4\]/],
  ['copy_grey turned.npy', /but x has samples of \[3, 2\]/],
  ['copy_tokens halves.npy', /a value that is no i32 in rows 0 to 2/],
  ['copy_tokens four.npy --mean 1', /is normalised by --mean/],
  ['copy_any four.npy --mean 1,2,3', /one for each channel of \[4\]/],
  ['copy_any four.npy --size 8', /only for pictures/],
  ['copy_fives turned.npy --batch-size 6', /batches of at most 5/],
  ['copy_any flags.npy --mean 1', /has bytes\. Give --divide 255/],
  ['copy_any four.npy --text a', /--text is only for a model's folder/],
  ['copy_any four.npy --out a.jsonl', /--out must end in \.npy/],
  [`copy_any four.npy --out ${'a'.repeat(245)}`, /--out is too long/],
  ['copy_any empty.npy', /no samples/],
  ['copy_any absent.npy', /absent\.npy.*no such file/],
  ['absent.onnx four.npy', /absent\.onnx.*no such file/],
  ['four.npy four.npy', /Cannot load four\.npy/],
  ['copy_any four.npy --feed z=x', /no input z, only x/],
  ['copy_any four.npy --trace four.npy', /it is an input/],
  ['copy_any four.npy --out absent/out.npy', /Cannot write to absent\/.*no such file/],
  ['copy_any four.npy --out ./', /--out must name a file/],
  ['copy_any four.npy --mean 0.4 0.5', /no input 0\.5\. Join .* with commas/],
  ['. four.npy', /it has no config\.json/],
  ['mixed four.npy --outputs same', /Nothing feeds the model's input input1.*--feed input1=FIELD/],
  [`${MIXED} --outputs scores`, /scores has the shape \[3, any\].*--outputs/],
  [`${MIXED} --outputs total`, /total has the shape \[\]/],
  [`${MIXED} --outputs other`, /no output other, only scores, positive, same, total/],
])('%s is refused in one line, and leaves nothing', async ([line, message]) => {
  const w = workplace({
    'four.npy': array('f32', [3, 4], () => 1),
    'flags.npy': array('u8', [3], () => 1),
    'turned.npy': array('f32', [3, 3, 2]),
    'halves.npy': array('f32', [3, 2], (i) => i / 2),
    'empty.npy': array('f32', [0, 2]),
  });
  expect(await w.refusal(line.replace(' ', ' --out out.npy '))).toMatch(message);
  expect(w.results()).toEqual([]);
});

test('a missing runtime gets one line with the remedy', async () => {
  const w = workplace({ 'a.npy': array('f32', [3, 4]) });
  const hide = [
    '--import',
    fileURLToPath(new URL('../../models/scripts/hide-onnxruntime.mjs', import.meta.url)),
  ];
  const line = await w.refusal('copy_any a.npy --out out.npy', { GPU_STREAMS_ONNXRUNTIME: undefined }, hide);
  expect(line).toContain('npm install onnxruntime-node');
});
