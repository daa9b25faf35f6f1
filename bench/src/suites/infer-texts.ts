import { ok } from 'node:assert';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadEmbedder } from 'gpu-streams/tasks';
import { defineSuite } from '../harness/index.js';
import { infer, peerScript, readRows, timeProcess } from '../support/infer.js';
import { relativeError } from '../support/models.js';
import { MANUALS, MINILM, readParagraphs } from '../support/paragraphs.js';

const [OURS, LIBRARY, SCRIPT] = ['gpu-streams infer', 'embedEach', 'sentence-transformers'];

export default defineSuite({
  title: 'The infer command: all-MiniLM-L6-v2 over a CSV file of paragraphs',
  timeoutSeconds: 900,
  async run(bench) {
    const { id, backend } = bench.device.info;
    const count = (backend === 'cuda' ? 1_000_000 : 2000) / (bench.quick ? 20 : 1);
    const paragraphs = await readParagraphs();
    if (paragraphs.length < count / 5)
      return bench.absent('The paragraphs', `there are ${paragraphs.length}. Install ${MANUALS}`);
    const texts = Array.from({ length: count }, (_, row) => paragraphs[row % paragraphs.length] as string);
    const folder = await mkdtemp(join(tmpdir(), 'gpu-streams-bench-'));
    await using _ = { [Symbol.asyncDispose]: () => rm(folder, { recursive: true }) };
    const [table = '', cache = '', ours = '', theirs = ''] = ['a.csv', 'cache', 'ours.npy', 'theirs.npy'].map(
      (name) => join(folder, name),
    );
    await writeFile(
      table,
      `id,body\n${texts.map((text, row) => `${row},"${text.replaceAll('"', '""')}"\n`).join('')}`,
    );
    // The script takes minutes. With fewer rows, the time that it spends on them is scaled up.
    const peerRows = Math.min(Number(process.env.GPU_STREAMS_BENCH_PEER_ROWS ?? count), count);
    if (peerRows < count) bench.note(`${SCRIPT} ran ${peerRows} rows, so its whole time is an estimate`);

    async function command() {
      const report = await infer([MINILM, table, '--text=body', `--out=${ours}`, `--device=${id}`], {
        GPU_STREAMS_CACHE_DIR: cache,
      });
      bench.note(
        `infer ran for ${report.seconds.toFixed(2)} s, waited ${report.writingSeconds.toFixed(2)} s for the disk, and started in ${(report.wholeSeconds - report.seconds).toFixed(2)} s`,
      );
      return { whole: report.wholeSeconds, rate: report.samplesPerSecond };
    }
    async function library() {
      const start = performance.now();
      await using embedder = await loadEmbedder(bench.device, MINILM);
      const loaded = performance.now();
      for await (const _ of embedder.embedEach(texts));
      return {
        whole: (performance.now() - start) / 1000,
        rate: (1000 * count) / (performance.now() - loaded),
      };
    }
    async function script() {
      const args = [
        peerScript('infer_texts.py'),
        MINILM,
        backend === 'cuda' ? 'cuda' : 'cpu',
        table,
        `${peerRows}`,
        theirs,
      ];
      const { seconds, wholeSeconds } = await timeProcess<{ seconds: number }>('python3', args);
      const step = Math.ceil(peerRows / 50);
      const [own, wanted] = [await readRows(ours, step), await readRows(theirs, step)];
      ok(
        wanted.every((row, i) => relativeError(own[i] as Float32Array, row) < 0.02),
        'its vectors differ',
      );
      return { whole: wholeSeconds + seconds * (count / peerRows - 1), rate: peerRows / seconds };
    }
    const result = await bench.compare({
      title: `${count} rows, from the start of the process to the file on the disk`,
      metrics: { whole: 's', rate: 'texts/s' },
      rounds: 1,
      warmUps: 0,
      contestants: {
        [OURS]: command,
        [`${OURS}, with its kernels and table cached`]: command,
        [LIBRARY]: library,
        [SCRIPT]: bench.hasPython ? script : undefined,
      },
    });
    if (backend !== 'cuda') return;
    bench.target(
      `The whole job, over ${SCRIPT}`,
      result(SCRIPT, 'whole').median / result(OURS, 'whole').median,
      { atLeast: 15 },
    );
    bench.target(
      `The rate once started, over ${LIBRARY}`,
      result(OURS, 'rate').median / result(LIBRARY, 'rate').median,
      { atLeast: 0.8 },
    );
  },
});
