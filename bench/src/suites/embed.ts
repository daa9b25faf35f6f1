import { ok } from 'node:assert';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadEmbedder } from 'gpu-streams/tasks';
import { type Bench, CORE, defineSuite, measureEach, type Peer, timePer, withCpu } from '../harness/index.js';
import { loadBareNetwork } from '../support/bare-network.js';
import { peerScript } from '../support/infer.js';
import { longestTick, makeModels, relativeError } from '../support/models.js';
import { MANUALS, MINILM, readParagraphs } from '../support/paragraphs.js';

const RATE = 'texts/s';
const HOLD = 'longest gap of a 1 ms timer';
const TRANSFORMERS_JS = peerScript('embed_transformers.js');

const rateOf = (count: number, work: () => Promise<unknown>) =>
  withCpu(async () => ({ rate: 1e6 / (await timePer(count, work)) }));

/** Each round loads the model anew, so that its tokeniser knows no word. */
function coldRound(bench: Bench, texts: string[], holds: number[]) {
  return async () => {
    await using embedder = await loadEmbedder(bench.device, MINILM);
    let samples = { rate: 0, CPU: 0 };
    let count = 0;
    const embedAll = async () => {
      for await (const _ of embedder.embedEach(texts)) count++;
    };
    holds.push(
      await longestTick(async () => {
        samples = await rateOf(texts.length, embedAll);
      }),
    );
    ok(count === texts.length);
    return samples;
  };
}

/** Starts the peers, and checks that they give our vector for the first text. */
async function startPeers(
  bench: Bench,
  folder: string,
  texts: string[],
  hubFolder: string,
  device: 'cuda' | 'cpu',
) {
  const file = join(folder, 'texts.json');
  await writeFile(file, JSON.stringify(texts));
  const options = { timeoutSeconds: 120 };
  const peers = await Promise.all([
    bench.peer('transformers.js', process.execPath, {
      ...options,
      args: [TRANSFORMERS_JS, hubFolder, file, device],
    }),
    bench.python('sentence-transformers', 'embed_library.py', { ...options, args: [MINILM, file, device] }),
    device === 'cuda'
      ? bench.python('Python by hand', 'embed_by_hand.py', { ...options, args: [folder] })
      : undefined,
  ]);
  await using embedder = await loadEmbedder(bench.device, MINILM);
  const [ours = []] = await embedder.embed(texts.slice(0, 1));
  const check = async (peer: Peer) =>
    ok(relativeError(await peer.call<number[]>('first'), ours) < 0.01, 'its vector differs');
  for (const peer of peers) if (peer) await bench.attempt('A peer', () => check(peer));
  return peers;
}

async function onCpu(bench: Bench, folder: string, texts: string[], hubFolder: string): Promise<void> {
  const [javascript, library] = await startPeers(bench, folder, texts, hubFolder, 'cpu');
  const peers = {
    'transformers.js, sorted': javascript?.round('rate', texts.length, 16),
    'sentence-transformers': library?.round('rate', texts.length, 32),
  };
  const title = `${texts.length} paragraphs on the CPU`;
  const contestants = { 'gpu-streams': coldRound(bench, texts, []), ...peers };
  const result = await bench.compare({ title, rounds: 3, metrics: { rate: RATE, CPU: CORE }, contestants });
  for (const name of Object.keys(peers))
    bench.target(
      `${title}, over ${name}`,
      result('gpu-streams', 'rate').median / result(name, 'rate').median,
      { atLeast: 1 },
    );
}

async function onCuda(bench: Bench, folder: string, texts: string[], hubFolder: string): Promise<void> {
  const some = texts.slice(0, 50_000);
  const own = await loadBareNetwork(bench.device, MINILM, some);
  const hub = await loadBareNetwork(bench.device, MINILM, some, join(hubFolder, 'onnx/model.onnx'));
  await own.save(folder);
  const [javascript, library, byHand] = await startPeers(bench, folder, texts, hubFolder, 'cuda');
  await own.run();
  const holds: number[] = [];
  const result = await bench.compare({
    title: `${texts.length} paragraphs on CUDA`,
    rounds: 3,
    metrics: { rate: RATE, CPU: CORE },
    contestants: {
      embedEach: coldRound(bench, texts, holds),
      'our network alone': () => rateOf(some.length, own.run),
      'our network alone, in Python': byHand?.round('network_rate', some.length),
      "the Hub's ONNX file alone": () => rateOf(some.length, hub.run),
      'Python by hand': byHand?.round('rate', Math.min(100_000, texts.length)),
      'sentence-transformers, f16': library?.round('rate', 8192, 1024),
      'transformers.js, sorted': javascript?.round('rate', 1024, 64),
    },
  });
  for (const [ours, theirs, atLeast] of [
    ['embedEach', 'our network alone', 0.7],
    ['our network alone', 'our network alone, in Python', 0.95],
    ['our network alone', "the Hub's ONNX file alone", 2.5],
    ['embedEach', 'transformers.js, sorted', 100],
    ['embedEach', 'sentence-transformers, f16', 20],
    ['embedEach', 'Python by hand', 1.5],
  ] as const) {
    bench.target(`${ours}, over ${theirs}`, result(ours, 'rate').median / result(theirs, 'rate').median, {
      atLeast,
    });
  }
  bench.record(`embedEach, ${HOLD} in each round`, 'ms', holds.slice(1));
  bench.target(`embedEach, ${HOLD}`, Math.max(...holds.slice(1)), { atMost: 10, unit: 'ms' });

  await using embedder = await loadEmbedder(bench.device, MINILM);
  const short = texts.filter(({ length }) => length < 100);
  const { time } = await measureEach(Math.min(8000, short.length), (i) =>
    embedder.embed([short[i] as string]),
  );
  const { median } = bench.record(
    'One new short text, awaited',
    'ms',
    time.slice(time.length / 2).map((each) => each / 1000),
  );
  bench.target('One new short text, awaited', median, { atMost: 0.6, unit: 'ms' });
}

export default defineSuite({
  title: 'From raw text to vectors with all-MiniLM-L6-v2',
  timeoutSeconds: 600,
  async run(bench) {
    const isCuda = bench.device.info.backend === 'cuda';
    const count = (isCuda ? 200_000 : 1000) / (bench.quick ? 10 : 1);
    const texts = (await readParagraphs()).slice(0, count);
    if (texts.length < count)
      return bench.absent('The paragraphs', `there are ${texts.length}. Install ${MANUALS}`);
    const folders = await makeModels(bench, 'hub', 'minilm');
    if (!folders) return;
    const folder = await mkdtemp(join(tmpdir(), 'gpu-streams-bench-'));
    await (isCuda ? onCuda : onCpu)(bench, folder, texts, folders.minilm).finally(() =>
      rm(folder, { recursive: true }),
    );
  },
});
