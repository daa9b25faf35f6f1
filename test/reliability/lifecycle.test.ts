import { availableParallelism } from 'node:os';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { startScript } from '../support/child';
import { onEachDevice } from '../support/devices';
import { scratchFolder } from '../support/scratch.ts';
import { countFrom, fixture, reportOf } from './support';

const ROUNDS = countFrom('GPU_STREAMS_TEST_ROUNDS', 2);
const LANES = Math.min(availableParallelism(), ROUNDS);
const TIME_LIMIT_MS = 60_000 + (ROUNDS / LANES) * 20_000;
const NATIVE_CRASH =
  /segmentation|abort|double free|corrupt|LLVM ERROR|FATAL|Sanitizer|runtime error|terminate called/i;

const ENDINGS = [
  { how: 'return', expected: { status: 0, signal: null } },
  { how: 'exit', expected: { status: 7, signal: null } },
  { how: 'exit beside a worker', expected: { status: 7, signal: null } },
  { how: 'throw', expected: { status: 1, signal: null }, says: 'thrown on purpose' },
  { how: 'signal', signals: ['SIGINT', 'SIGTERM'] },
];

/** Seeded moments, dealt into one list per core. Most have work pending; the rest fall into slow calls. */
function momentsByLane(seed) {
  const phases = ['working', 'compiling', 'working', 'opening', 'working'];
  const delays = fc.sample(fc.noBias(fc.nat(150)), { seed, numRuns: ROUNDS });
  // The salt makes each round's program new: exits during a first compilation are the ones that crash drivers.
  const moments = delays.map((delayMs, round) => ({
    phase: phases[round % phases.length],
    delayMs,
    salt: round,
  }));
  return Array.from({ length: LANES }, (_, lane) => moments.filter(({ salt }) => salt % LANES === lane));
}

function emptyCaches() {
  return { GPU_STREAMS_CACHE_DIR: scratchFolder(), POCL_CACHE_DIR: scratchFolder() };
}

onEachDevice('life cycle', ({ info }) => {
  const device = info.id;

  for (const [seed, { how, expected, signals, says = '' }] of ENDINGS.entries()) {
    test(`${how}, at ${ROUNDS} moments, gives the usual status`, {
      timeout: TIME_LIMIT_MS,
      tags: 'long',
    }, async () => {
      const env = emptyCaches();
      const failures = [];
      async function endAt({ phase, delayMs, salt }) {
        const args = [how, phase, delayMs, salt];
        const { child, result, printed } = startScript(fixture('ending'), { device, env, args });
        const signal = signals?.[salt % signals.length];
        if (signal) await printed(/signal me/).then(() => child.kill(signal));
        const ended = await result;
        expect(ended, `${args}\n${ended.stderr}`).toMatchObject(expected ?? { status: null, signal });
        expect(ended.stderr).toContain(says);
        expect(ended.stderr).not.toMatch(NATIVE_CRASH);
      }
      const runLane = async (moments) => {
        for (const moment of moments) {
          if (failures.length < 5) await endAt(moment).catch((error) => failures.push(error.message));
        }
      };
      await Promise.all(momentsByLane(seed).map(runLane));
      expect(failures).toEqual([]);
    });
  }

  test(`terminating a worker, at ${ROUNDS} moments, spares the main thread`, {
    timeout: TIME_LIMIT_MS,
  }, async () => {
    const options = { device, env: emptyCaches(), timeoutMs: TIME_LIMIT_MS - 5000 };
    const runLane = async (moments) => {
      const report = await reportOf(fixture('terminated-workers'), {
        ...options,
        args: [JSON.stringify(moments)],
      });
      expect(report).toEqual({ increments: moments.length });
    };
    await Promise.all(momentsByLane(ENDINGS.length).map(runLane));
  });

  test("a terminated worker's device memory goes back to the driver", async ({ skip }) => {
    skip(info.backend === 'opencl' && info.kind === 'gpu', 'OpenCL cannot tell what is allocated on a GPU');
    // AddressSanitizer would otherwise hold freed memory back.
    const env = { ASAN_OPTIONS: `${process.env.ASAN_OPTIONS ?? ''}:quarantine_size_mb=16` };
    expect(await reportOf(fixture('worker-memory'), { device, env })).toEqual({ before: true, after: false });
  });

  test('signal listeners added before and after opening both keep working', async () => {
    const { child, result, printed } = startScript(fixture('handled-signals'), { device });
    await printed(/ready/);
    child.kill('SIGINT');
    await printed(/interrupted/);
    child.kill('SIGTERM');
    expect(await result).toMatchObject({ status: 0, stdout: 'ready\ninterrupted\nclosed\n' });
  });
});

onEachDevice('staying alive', ({ info }) => {
  const run = (scenario, wait = 'adaptive') =>
    reportOf(fixture('staying-alive'), { device: info.id, args: [scenario, wait] });

  test.for(['adaptive', 'sleep', 'spin'])(
    'a script lives while it waits (%s), and then exits',
    async (wait) => {
      expect(await run('alternating', wait)).toEqual({ count: 4, polling: false });
    },
  );

  test('work that nobody awaits drains before the script exits', async () => {
    expect(await run('unawaited')).toEqual({ callbacks: 1, count: 3000, pending: 0, ended: true });
  });

  test('an idle iterator, pool, trace or `lost` does not keep the script alive', async () => {
    expect(await run('listening')).toEqual({ pending: 0 });
  });
});
