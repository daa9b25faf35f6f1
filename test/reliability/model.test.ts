import { expect, test } from 'vitest';
import { makeModels } from '../models/support.ts';
import { onEachDevice } from '../support/devices';
import { countFrom, reportOf } from './support';

const PROGRAMS = countFrom('GPU_STREAMS_TEST_PROGRAMS', 300);
const SEED = countFrom('GPU_STREAMS_TEST_SEED', 1);
const timeoutMs = 60_000 + 60 * PROGRAMS;

const models = await makeModels('onnx', 'mixed');
if (!models) test.skip("random programs with a model's runs: needs ONNX Runtime");

onEachDevice('random programs', ({ info }) => {
  test(`${PROGRAMS} give the bytes of running in order on the host, and leave nothing live`, {
    timeout: timeoutMs + 5000,
  }, async () => {
    const script = new URL('model/main.mjs', import.meta.url);
    const args = [PROGRAMS, SEED, ...(models ? ['--model', models.mixed, '--provider', 'cpu'] : [])];
    const totals = await reportOf(script, { device: info.id, args, timeoutMs });
    expect(totals.programs).toBe(PROGRAMS);
    expect(totals.commands).toBeGreaterThan(PROGRAMS);
    expect(totals.spoiltRuns).toBeGreaterThan(0);
    if (models) expect(totals.byStep.runModel).toBeGreaterThan(0);
  });
});
