import { createHook } from 'node:async_hooks';
import { expect, test } from 'vitest';
import { runScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';
import { kernelRig, range } from './support/rig.ts';

/** How many turns of the event loop were asked for during a wait. Polling takes one for each look. */
async function turnsDuring(wait) {
  const created = [];
  const hook = createHook({ init: (_id, type) => void created.push(type) }).enable();
  await wait();
  hook.disable();
  return created.filter((type) => type === 'Immediate').length;
}

onEachDevice('waiting', ({ info, open }) => {
  test.for(['adaptive', 'sleep', 'spin'])('%s waits end in order, each after its kernel', async (wait) => {
    const { stream, busy } = await kernelRig(open, { wait });
    const events = [0, 3, 0, 0, 10, 1, 0].map((ms) => busy(stream, ms));
    const ended = [];
    // Asking for the last one first must not hold up the earlier ones.
    await Promise.all(
      events.toReversed().map((event) => event.then(() => ended.push(events.indexOf(event)))),
    );
    expect(ended).toEqual(range(events.length));
  });

  test.for(['adaptive', 'sleep', 'spin'])('timers run during a %s wait', async (wait) => {
    const { stream, busy } = await kernelRig(open, { wait });
    let ticks = 0;
    const timer = setInterval(() => ticks++, 1);
    await busy(stream, 200);
    clearInterval(timer);
    expect(ticks).toBeGreaterThan(1);
  });

  test('spin polls; sleep does not, and nor does a wait on a blockingSync event', async () => {
    const turns = async (wait, options) => {
      const { stream, busy } = await kernelRig(open, { wait });
      busy(stream, 200);
      return turnsDuring(() => stream.record(options));
    };
    expect(await turns('spin')).toBeGreaterThan(50);
    expect(await turns('sleep')).toBeLessThan(50);
    expect(await turns('spin', { blockingSync: true })).toBeLessThan(50);
  });

  const paths = info.backend === 'cuda' ? ['stream-callback', 'host-function'] : ['event-callback'];
  test.for(paths)('the %s path wakes sleeping waits', async (wakeUp) => {
    const { status, stdout, stderr } = await runScript(new URL('scripts/wake.js', import.meta.url), {
      device: info.id,
      env: { GPU_STREAMS_CUDA_WAKE: wakeUp === 'host-function' ? wakeUp : undefined },
    });
    expect(status, stderr).toBe(0);
    const { timerRuns, ...outcome } = JSON.parse(stdout);
    expect(outcome).toEqual({ wakeUp, counts: [20, 20, 20, 20] });
    // Had the driver refused the callbacks, the library would have fallen back on a timer for each wait.
    expect(timerRuns).toBeLessThan(10);
  });
});
