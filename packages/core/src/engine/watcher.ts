import { now, pace } from '#support';
import { tryDriver } from '../driver/gate.js';
import { wakeAfter, wakeWhenIssued, wakeWhenReached } from '../driver/streams.js';
import { endBurst } from '../driver/submission.js';
import { BLIND, Forecast, type PollingPlan } from './forecast.js';
import type { Runnable } from './scheduler.js';
import type { Services } from './services.js';
import { ORDINARY } from './stream-supply.js';
import type { Track } from './track.js';

/** Each alarm occupies a side stream. Past this many, a timer stands in. */
const MAX_ALARMS = 3;
/** The entries of the driver's queue that an alarm takes: a wait and a callback. */
const ALARM_LOAD = 2;
/** The submission thread passes on about this many steps in the time that waking from sleep takes. */
const WAKING_STEPS = 64;
/** A submission thread that has passed nothing on for this long is held up, and not worth polling for. */
const STALLED_MS = 0.4;
/** A turn of the event loop adds a fifth to the shortest of waits, so those get this long to end without one. */
const BRIEF_MS = 0.015;
const MAX_BRIEF_STEPS = 2;
const MAX_BRIEF_PAUSE = 64;

/** Decides how a lane learns that its work has ended: by polling on each turn of the event loop, or asleep. */
export class Watcher {
  readonly #services: Services;
  readonly #track: Track;
  readonly #lane: Runnable;
  readonly #forecast = new Forecast();
  /** The tickets at which the driver will call back, and those at which the submission thread will. */
  readonly #alarms = new Set<number>();
  readonly #issueAlarms = new Set<number>();
  /** The ticket that the wait being timed is for, or 0. */
  #target = 0;
  #since = 0;
  #plan: PollingPlan = BLIND;
  #timerSet = false;
  /** Whether that wait was seen to be still pending once polling had resumed. */
  #seenWhenDue = false;
  #lastIssued = 0;
  #lastIssuedAt = 0;
  /** How many waits go without a brief poll after one that missed, and how many of those are left. */
  #briefPause = 0;
  #briefPauseLeft = 0;

  constructor(services: Services, track: Track, lane: Runnable) {
    this.#services = services;
    this.#track = track;
    this.#lane = lane;
  }

  /** For a wait that has just begun. Polls for a few microseconds, if that has been enough of late, and says so. */
  pollBriefly(): boolean {
    const track = this.#track;
    const isLone =
      track.inFlight > 0 && track.inFlight <= MAX_BRIEF_STEPS && this.#services.scheduler.isAlone(this.#lane);
    if (!isLone || track.issued < track.reached + track.inFlight || this.#briefPauseLeft-- > 0 || pace())
      return false;
    const end = now() + BRIEF_MS;
    while (track.poll() && track.inFlight > 0 && now() < end);
    const ended = track.inFlight === 0;
    this.#briefPause = ended ? 0 : Math.min(2 * this.#briefPause + 1, MAX_BRIEF_PAUSE);
    this.#briefPauseLeft = this.#briefPause >> 1;
    if (ended) endBurst();
    return true;
  }

  /** True to poll again on the next turn. Otherwise it has seen to it that the lane is woken. */
  review(awaited: boolean, hasBacklog: boolean): boolean {
    const track = this.#track;
    const { policy, scheduler } = this.#services;
    const time = now();
    if (this.#target !== 0 && track.reached >= this.#target) {
      this.#forecast.recordWait(time - this.#since, this.#seenWhenDue);
      this.#target = 0;
    }
    if (track.inFlight === 0) {
      scheduler.setAsleep(this.#lane, false);
      return false;
    }
    const ticket = track.nextWanted();
    const eager = (awaited || hasBacklog) && policy.wait !== 'sleep';
    if (eager && policy.wait === 'spin') return true;
    if (ticket > track.issued) return this.#awaitIssue(ticket, eager && !hasBacklog, time);
    if (eager && this.#pollsNow(ticket, time)) return true;
    if (eager && this.#timerSet && this.#plan.trusted && time - this.#since < this.#plan.resumeAt)
      scheduler.setAsleep(this.#lane, true);
    else this.#sleepUntilReached(ticket);
    return false;
  }

  /** A stream that is only to be refilled has work in hand, so it is never `urgent`. */
  #awaitIssue(ticket: number, urgent: boolean, time: number): boolean {
    const { issued } = this.#track;
    if (issued !== this.#lastIssued) {
      this.#lastIssued = issued;
      this.#lastIssuedAt = time;
    }
    const isNear = ticket - issued <= 2 * WAKING_STEPS;
    if (urgent && isNear && time - this.#lastIssuedAt < STALLED_MS) return true;
    this.#sleepUntilIssued(urgent && !isNear ? ticket - WAKING_STEPS : ticket);
    return false;
  }

  #pollsNow(ticket: number, time: number): boolean {
    if (this.#target === 0 || ticket < this.#target) {
      this.#target = ticket;
      this.#since = time;
      const { likeness = 0, pollMs } = this.#track.operationAt(ticket);
      this.#plan = this.#forecast.plan(likeness, pollMs);
      this.#timerSet = false;
      this.#seenWhenDue = false;
    }
    const { until, resumeAt, resumeUntil } = this.#plan;
    const elapsed = time - this.#since;
    this.#seenWhenDue ||= elapsed >= resumeAt;
    if (elapsed < until || (elapsed >= resumeAt && elapsed < resumeUntil)) return true;
    if (!this.#timerSet && elapsed < resumeAt && resumeAt !== Infinity)
      this.#setTimer(time, this.#since + resumeAt);
    return false;
  }

  #setTimer(time: number, due: number): void {
    this.#timerSet = true;
    wakeAfter(due - time, () => {
      this.#forecast.recordTimer(now() - due);
      this.#services.scheduler.serviceNow(this.#lane);
    });
  }

  #sleepUntilIssued(ticket: number): void {
    const { scheduler } = this.#services;
    scheduler.setAsleep(this.#lane, true);
    for (const alarm of this.#issueAlarms) if (alarm <= ticket) return;
    this.#issueAlarms.add(ticket);
    wakeWhenIssued(this.#track.id, ticket, () => {
      this.#issueAlarms.delete(ticket);
      scheduler.serviceNow(this.#lane);
    });
  }

  #sleepUntilReached(ticket: number): void {
    const { scheduler } = this.#services;
    scheduler.setAsleep(this.#lane, true);
    for (const alarm of this.#alarms) {
      if (alarm <= this.#track.reached) this.#alarms.delete(alarm);
      else if (alarm <= ticket) return;
    }
    try {
      if (this.#alarms.size < MAX_ALARMS) tryDriver(() => this.#setAlarm(ticket));
    } catch {
      // If the device has faulted, the next poll says so.
    }
    if (!this.#alarms.has(ticket)) scheduler.retry(this.#lane);
  }

  /**
   * A callback in the work stream would stall the kernels behind it for some 50 µs, so each waits on a side
   * stream. That carries one at a time, so an early event never queues behind a late one.
   */
  #setAlarm(ticket: number): void {
    const { streams, scheduler, policy, allowance } = this.#services;
    const ring = () => {
      this.#alarms.delete(ticket);
      scheduler.serviceNow(this.#lane);
    };
    if (policy.sideStreams) {
      if (!allowance.reserve(ALARM_LOAD, true)) return;
      const side = streams.take(ORDINARY);
      if (side === undefined) {
        streams.refill(ORDINARY).catch(() => {});
        return;
      }
      wakeWhenReached(this.#track.id, ticket, side, () => {
        allowance.release(ALARM_LOAD);
        streams.giveBack(ORDINARY, side);
        ring();
      });
      allowance.use(ALARM_LOAD);
    } else {
      wakeWhenReached(this.#track.id, ticket, this.#track.id, ring);
    }
    this.#alarms.add(ticket);
  }
}
