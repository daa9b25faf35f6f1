import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices';
import { countFrom, reportOf } from './support';

const PROGRAMS = countFrom('GPU_STREAMS_TEST_PROGRAMS', 300);
const SEED = countFrom('GPU_STREAMS_TEST_SEED', 1);
const timeoutMs = 60_000 + 30 * PROGRAMS;

onEachDevice('random programs', ({ info }) => {
  test(`${PROGRAMS} give the bytes of running in order on the host, and leave nothing live`, {
    timeout: timeoutMs + 5000,
  }, async () => {
    const script = new URL('model/main.mjs', import.meta.url);
    const totals = await reportOf(script, { device: info.id, args: [PROGRAMS, SEED], timeoutMs });
    expect(totals.programs).toBe(PROGRAMS);
    expect(totals.commands).toBeGreaterThan(PROGRAMS);
  });
});
