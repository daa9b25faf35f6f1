import { expect, test } from 'vitest';
import { array, workplace } from '../cli/infer/support.ts';
import { range } from '../conformance/support/rig.ts';
import { withModels } from './support.ts';

await withModels('infer', 'cpu', ['mixed'], ({ info, paths, setUp }) => {
  test('a package tells its batch sizes, and has its outputs checked as they come', async () => {
    expect((await setUp()).model.batchSizes).toEqual({ min: 1, max: 64 });
    const w = workplace({
      'x.npy': array('f32', [70, 4]),
      'ids.npy': array('i32', [70, 2], (i) => i % 10),
      'mask.npy': array('u8', [70], () => 1),
    });
    const line = `${paths.mixed} x.npy input1=ids.npy mask=mask.npy --out out.npy --device ${info.id}`;
    expect(await w.refusal(line)).toMatch(/output scores has the shape \[3, (32|64)\]/);
    await w.infer(`${line} --outputs same`);
    expect(w.load()).toEqual({ dtype: 'f32', shape: [70, 4], values: range(280) });
  });
});
