import { expect, test } from 'vitest';
import { makeModels } from '../models/support.ts';
import { onEachDevice } from '../support/devices';
import { scratchFolder } from '../support/scratch.ts';
import { countFrom, reportOf } from './support';

const TRIES = countFrom('GPU_STREAMS_TEST_TRIES', 12);
const SEED = countFrom('GPU_STREAMS_TEST_SEED', 1);
const timeoutMs = 120_000 + 6000 * TRIES;

const models = await makeModels('onnx', 'mixed');
if (!models) test.skip("wrong arguments of a model's calls: needs ONNX Runtime");

onEachDevice('wrong arguments', ({ info }) => {
  test('each is explained or harmless, and the device still works', {
    timeout: timeoutMs + 5000,
    tags: 'long',
  }, async () => {
    const script = new URL('fuzz/main.mjs', import.meta.url);
    const report = await reportOf(script, {
      device: info.id,
      args: [TRIES, SEED, ...(models ? [models.mixed] : [])],
      cwd: scratchFolder(),
      timeoutMs,
    });
    expect(report).toMatchObject({ complaints: [], answer: 42, pendingCommands: 0 });
    expect(report.attempts).toBeGreaterThan(200 * TRIES);
  });
});
