import { describe, expect, test } from 'vitest';
import { startScript } from '../support/child';
import { cuda } from '../support/devices';
import { fixture, reportOf } from './support';

const device = cuda?.id;
const NEEDS_CUDA = 'needs CUDA: an illegal address on a CPU device crashes the process';

const allFaults = (outcomes) =>
  Object.fromEntries(Object.keys(outcomes).map((name) => [name, 'DEVICE_FAULT']));

describe.for(['stream-callback', 'host-function'])('an illegal address, with wake-up by %s', (wakeUp) => {
  const env = { GPU_STREAMS_CUDA_WAKE: wakeUp === 'host-function' ? wakeUp : undefined };

  test.for(['adaptive', 'sleep'])('rejects every wait (%s) and all later work', async (wait, { skip }) => {
    skip(!device, NEEDS_CUDA);
    const report = await reportOf(fixture('fault'), { device, env, args: ['waiters', wait] });
    expect(report).toEqual({
      wakeUp,
      pending: allFaults(report.pending),
      later: allFaults(report.later),
      lost: { code: 'DEVICE_FAULT', driverError: 'CUDA_ERROR_ILLEGAL_ADDRESS' },
      callbackRan: false,
      pendingCommands: 0,
      rejectedAfterMs: expect.any(Number),
    });
    expect(report.rejectedAfterMs).toBeLessThan(2000);
  });

  test('is noticed when nobody waits, and the script exits', async ({ skip }) => {
    skip(!device, NEEDS_CUDA);
    expect(await reportOf(fixture('fault'), { device, env, args: ['unawaited'] })).toEqual({
      code: 'DEVICE_FAULT',
    });
  });
});

test.for([
  ['return', { status: 0, stderr: '' }],
  ['close', { status: 0, stderr: '' }],
  ['exit', { status: 7, stderr: '' }],
  ['throw', { status: 1, stderr: expect.stringContaining('thrown on purpose') }],
  ['signal', { signal: 'SIGINT', stderr: '' }],
])('after a fault, %s gives the usual status', async ([how, expected], { skip }) => {
  skip(!device, NEEDS_CUDA);
  const { child, result, printed } = startScript(fixture('fault'), { device, args: [how] });
  if (how === 'signal') await printed(/signal me/).then(() => child.kill('SIGINT'));
  expect(await result).toMatchObject({ ...expected, stdout: expect.stringMatching(/^DEVICE_FAULT\n/) });
});
