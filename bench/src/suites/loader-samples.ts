import { strictEqual } from 'node:assert';
import { DataLoader, openDataset } from 'gpu-streams/data';
import { CORE, defineSuite, measurePer } from '../harness/index.js';

const WIDTH = 64;
const BATCH_SIZE = 256;
const FIELDS = { x: { dtype: 'f32', shape: [WIDTH] }, label: { dtype: 'i32', shape: [] } } as const;

const GET = 'gpu-streams, a synchronous get';
const TO_DEVICE = 'gpu-streams, a synchronous get, to the device';

export default defineSuite({
  title: "Samples from the user's code",
  async run(bench) {
    const length = bench.quick ? 2 ** 14 : 2 ** 16;
    const row = new Float32Array(WIDTH).fill(1);
    const get = (index: number) => ({ x: row, label: index });
    const source = { length, fields: FIELDS, get };
    function* samples() {
      for (let index = 0; index < length; index++) yield get(index);
    }
    await using dataset = await openDataset({
      x: { data: new Float32Array(length * WIDTH), shape: [length, WIDTH] },
      label: { data: new Int32Array(length).map((_, i) => i) },
    });

    const epochOf = (create: () => AsyncIterable<{ size: number }> & AsyncDisposable) => async () => {
      await using loader = create();
      let count = 0;
      const measured = await measurePer(length, async () => {
        for await (const { size } of loader) count += size;
      });
      strictEqual(count, length);
      return measured;
    };
    const byHand = () => {
      for (let first = 0; first < length; first += BATCH_SIZE) {
        const [x, label] = [new Float32Array(BATCH_SIZE * WIDTH), new Int32Array(BATCH_SIZE)];
        for (let i = 0; i < BATCH_SIZE; i++) {
          const sample = get(first + i);
          x.set(sample.x, i * WIDTH);
          label[i] = sample.label;
        }
        strictEqual(label[0], first);
      }
    };

    const options = { batchSize: BATCH_SIZE, shuffle: true };
    const title = `A sample of ${WIDTH} floats and a label, batch ${BATCH_SIZE}`;
    const result = await bench.compare({
      title,
      metrics: { time: 'µs', CPU: CORE },
      rounds: 3,
      contestants: {
        [GET]: epochOf(() => new DataLoader(source, options)),
        [TO_DEVICE]: epochOf(() => new DataLoader(source, { ...options, device: bench.device })),
        'gpu-streams, dataset.map with a function': epochOf(
          () =>
            new DataLoader(
              dataset.map((sample) => sample),
              options,
            ),
        ),
        'gpu-streams, a generator': epochOf(
          () => new DataLoader(samples(), { batchSize: BATCH_SIZE, fields: FIELDS }),
        ),
        'a plain loop that checks nothing and never yields': () => measurePer(length, byHand),
      },
    });
    for (const name of [GET, TO_DEVICE])
      bench.target(`${title}: ${name.replace('gpu-streams, ', '')}`, result(name, 'time').median, {
        atMost: 2,
        unit: 'µs',
      });
  },
});
