import { now } from '#support';
import { tryDriver } from '../driver/gate.js';
import { wakeAfter, wakeWhenIssued, wakeWhenReached } from '../driver/streams.js';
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
const WAKING_STEPS = 24;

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

  constructor(services: Services, track: Track, lane: Runnable) {
    this.#services = services;
    this.#track = track;
    this.#lane = lane;
  }

  /** True to poll again on the next turn. Otherwise it has seen to it that the lane is woken. */
  review(awaited: boolean, hasBacklog: boolean): boolean {
    const track = this.#track;
    const { policy, scheduler } = this.#services;
    const time = now();
    if (this.#target !== 0 && track.reached >= this.#target) {
      this.#forecast.recordWait(time - this.#since);
      this.#target = 0;
    }
    if (track.inFlight === 0) {
      scheduler.setAsleep(this.#lane, false);
      return false;
    }
    const ticket = track.nextWanted();
    const eager = (awaited || hasBacklog) && policy.wait !== 'sleep';
    if (eager && policy.wait === 'spin') return true;
    // A stream that is only to be refilled has work in hand, so it need not wake early.
    const lead = eager && !hasBacklog ? WAKING_STEPS : 0;
    if (ticket - track.issued > 2 * lead) this.#sleepUntilIssued(ticket - lead);
    else if (eager && this.#pollsNow(ticket, time)) return true;
    else if (ticket > track.issued) this.#sleepUntilIssued(ticket);
    else this.#sleepUntilReached(ticket);
    return false;
  }

  #pollsNow(ticket: number, time: number): boolean {
    if (this.#target === 0 || ticket < this.#target) {
      this.#target = ticket;
      this.#since = time;
      this.#plan = this.#forecast.plan(this.#track.likenessAt(ticket));
      this.#timerSet = false;
    }
    const { until, resumeAt, resumeUntil } = this.#plan;
    const elapsed = time - this.#since;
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
