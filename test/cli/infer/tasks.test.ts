import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { range } from '../../conformance/support/rig.ts';
import { expectLabels, expectVectors, withTaskModels } from '../../tasks/support.ts';
import { asRank, workplace } from './support.ts';

const quoted = (text) => `"${text.replaceAll('"', '""')}"`;

await withTaskModels('infer', ['small_bert', 'small_distilbert', 'small_vit'], ({ models, info, onCuda }) => {
  const place = (files) => workplace(files, { provider: onCuda ? undefined : 'cpu', device: info.id });
  const { source: bert, texts, vectors } = models.small_bert;
  const some = [...texts.keys()].filter((at) => texts[at].trim() !== '' && texts[at].isWellFormed());
  const csvOf = (rows) =>
    `id,body,other\r\n${rows.map((at, row) => `00${row},${quoted(texts[at])},x\r\n`).join('')}`;
  function vectorsIn(w) {
    const { shape, values } = w.load();
    return range(shape[0], (row) => Float32Array.from(values.slice(row * shape[1], (row + 1) * shape[1])));
  }

  test('embeds a column of CSV as sentence-transformers does, and counts the texts that were cut', async () => {
    const w = place({
      'a.csv': `id,body\n007,a short text\n008,${'word '.repeat(500)}\n`,
      'docs.csv': csvOf(some),
    });
    expect(await w.refusal(`${bert} docs.csv --out out.npy`)).toMatch(/--text among: id, body, other/);
    await w.infer(`${bert} docs.csv --text body --keep id --out out.npy --batch-size 7`);
    expectVectors(
      vectorsIn(w),
      some.map((at) => vectors[at]),
    );
    expect(w.lines('out.kept.jsonl')).toEqual(some.map((_, row) => ({ id: `00${row}` })));
    expect((await w.infer(`${bert} a.csv --text body --out a.npy`)).result.truncated).toBe(1);
  });

  test('takes a file with a text on each line, and a prompt', async () => {
    const { prompted } = models.small_bert;
    const rows = some.filter((at) => at < 5 && !/[\r\n]/.test(texts[at]));
    const w = place({ 'a.txt': rows.map((at) => `${texts[at]}\n`).join('') });
    await w.infer(`${bert} a.txt --out out.npy --prompt-name query`);
    expectVectors(
      vectorsIn(w),
      rows.map((at) => prompted.query[at]),
    );
  });

  test.for([
    ['a.csv', 'id,text\n1,a\n2,\n'],
    ['a.jsonl', '{"text": "a"}\n{"text": null}\n'],
  ])('names the row of a missing text in %s', async ([name, content]) => {
    const w = place({ [name]: content });
    expect(await w.refusal(`${bert} ${name} --out out.npy`)).toMatch(/in row 1.*--allow-empty/);
    await w.infer(`${bert} ${name} --out out.npy --allow-empty`);
    expectVectors(vectorsIn(w).slice(1), [vectors[texts.indexOf('')]]);
  });

  test('gives the rows of an unbroken run after a kill, over two ranks, and refuses another model', {
    tags: 'long',
  }, async () => {
    const rows = range(1500, (row) => some[(row * 7) % some.length]);
    const w = place({ 'docs.csv': csvOf(rows) });
    cpSync(bert, w.at('model'), { recursive: true });
    const line = 'model docs.csv --text body --out out.npy --batch-size 8';
    expect(await w.run(line, { INTERRUPT: 'SIGKILL run 60' })).toMatchObject({ signal: 'SIGKILL' });
    expect(await w.refusal(`${line} --pooling max`)).toMatch(/another set of options/);
    const reports = await Promise.all(range(2, (rank) => w.infer(line, asRank(rank, 2))));
    expect(reports[0].resumed + reports[1].resumed).toBeGreaterThan(0);
    expectVectors(
      vectorsIn(w),
      rows.map((at) => vectors[at]),
    );

    const other = line.replace('out.npy', 'b.npy');
    await w.infer(other, asRank(0, 50));
    writeFileSync(w.at('model/sentence_bert_config.json'), '{"max_seq_length": 9}');
    expect(await w.refusal(other)).toMatch(/another model/);
  });

  test('gives texts their labels and scores as JSON Lines', async () => {
    const { source, labels } = models.small_distilbert;
    const w = place({ 'docs.csv': csvOf(some) });
    expect(await w.refusal(`${source} docs.csv --text body --out out.npy`)).toMatch(
      /\.jsonl for a classifier/,
    );
    await w.infer(`${source} docs.csv --text body --keep id --top-k 99 --out out.jsonl --batch-size 5`);
    const records = w.lines('out.jsonl');
    expectLabels(
      records.map((record) => record.labels),
      some.map((at) => labels[at]),
      0.02,
    );
    expect(records[3]).toMatchObject({ id: '003', ...records[3].labels[0] });
  });

  test('classifies a folder of pictures with no option, and names or skips a broken one', {
    tags: 'long',
  }, async () => {
    const { source, pictures, labels } = models.small_vit;
    const w = place();
    mkdirSync(w.at('photos'));
    for (const [i, name] of pictures.entries()) cpSync(join(source, name), w.at(`photos/${i}${name}`));
    await w.infer(`${source} photos --out out.jsonl`);
    expectLabels(
      w.lines('out.jsonl').map((record) => record.labels),
      labels,
      0.03,
    );

    writeFileSync(w.at('photos/2broken.png'), 'no picture');
    const line = `${source} photos --out b.jsonl --batch-size 1`;
    expect(await w.refusal(line)).toMatch(/Cannot classify 'photos\/2broken\.png'/);
    expect((await w.infer(`${line} --skip-errors`)).result.skipped.count).toBe(1);
    expect(w.lines('b.jsonl').map(({ path }) => path)).toEqual(
      pictures.map((name, i) => `photos/${i}${name}`),
    );
  });
});
