// The waits that concern a whole lane, rather than one command.

import { abortable, pace, rethrowWithAwaiters, sleep } from '#support';
import { RETRY_MS, tryDriver } from '../driver/gate.js';
import { isStreamIdle } from '../driver/streams.js';
import { deliverRefusals, settleRing } from '../driver/submission.js';
import type { Command } from './command.js';
import { checkDeadlock, endOf, guarded } from './deadlock.js';
import type { Lane } from './lane.js';
import { alreadyEnded, ended, throwIfFailed, waitFor } from './wait.js';

/** `ready` waits while this many commands are pending. */
const HIGH_WATER_MARK = 1024;

export async function whenReady(lane: Lane): Promise<void> {
  const turn = pace();
  if (turn) await turn;
  while (lane.pending >= HIGH_WATER_MARK && !lane.closed)
    await ended(lane.at(lane.pending - HIGH_WATER_MARK));
}

/** Throws the device's fault, or the lane's first failure before `sequence` that nobody has seen. */
export function reportFailures(lane: Lane, sequence: number): void {
  lane.services.connection.throwIfLost();
  lane.failures.report((failure) => failure.lane === lane && failure.sequence < sequence);
}

/** Waits for `tail`, the lane's last command, and then reports the failures up to there. */
export function drained(
  lane: Lane,
  tail: Command | undefined,
  signal: AbortSignal | undefined,
): Promise<void> {
  const { nextSequence } = lane;
  const report = () => reportFailures(lane, nextSequence);
  return tail ? waitFor(tail, report, signal) : alreadyEnded(report, signal);
}

/** Waits until the lane has a native stream, and what is queued so far is with the driver. */
export async function flushed(lane: Lane, signal: AbortSignal | undefined): Promise<void> {
  const { track, last } = lane;
  const { connection } = lane.services;
  const hadFailed = last?.submitted && last.failure;
  if (last && !last.submitted) {
    checkDeadlock(endOf([last]));
    await abortable(guarded([last], lane.flushed(last)), signal);
  }
  while (last && !last.ended && last.ticket > track.issued && !settleRing())
    await abortable(sleep(RETRY_MS), signal);
  deliverRefusals();
  await alreadyEnded(() => {
    connection.throwIfLost();
    if (last && !hadFailed) throwIfFailed(last);
  }, signal);
  while (!lane.closed && !track.tryOpen()) await track.prepare().catch(rethrowWithAwaiters);
}

export function isIdle(lane: Lane): boolean {
  const { track, services } = lane;
  lane.refresh();
  services.connection.assertUsable('query');
  if (lane.pending > 0 || !track.exposed) return lane.pending === 0;
  let idle = false;
  tryDriver(() => {
    idle = isStreamIdle(services.connection, track.id);
  });
  return idle;
}
