import { native, tryDriver, wakeToken } from '../driver.js';
import { BLIND, Forecast, type PollingPlan } from './forecast.js';
import type { Lane } from './lane.js';
import { ORDINARY } from './stream-supply.js';

/** Each alarm occupies a side stream. Past this many, a timer stands in. */
const MAX_ALARMS = 3;

/** Decides how a lane learns that its work has ended: by polling on each turn of the event loop, or asleep. */
export class Watcher {
  readonly #lane: Lane;
  readonly #forecast = new Forecast();
  /** The tickets at which the driver will call back. */
  #alarms: number[] = [];
  /** The ticket that the wait being timed is for, or 0. */
  #target = 0;
  #since = 0;
  #plan: PollingPlan = BLIND;
  #timerSet = false;

  constructor(lane: Lane) {
    this.#lane = lane;
  }

  /** True to poll again on the next turn. Otherwise it has seen to it that the lane is woken. */
  review(): boolean {
    const lane = this.#lane;
    const { track, context } = lane;
    const now = performance.now();
    if (this.#target !== 0 && track.reached >= this.#target) {
      this.#forecast.recordWait(now - this.#since);
      this.#target = 0;
    }
    if (track.inFlight === 0) {
      context.scheduler.setAsleep(lane, false);
      return false;
    }
    const ticket = track.nextWanted();
    const eager = lane.eagerWaits > 0 || lane.backlog > 0;
    if (eager && context.wait === 'spin') return true;
    if (eager && context.wait === 'adaptive' && this.#pollsNow(ticket, now)) return true;
    this.#sleepUntil(ticket);
    return false;
  }

  #pollsNow(ticket: number, now: number): boolean {
    if (this.#target === 0 || ticket < this.#target) {
      this.#target = ticket;
      this.#since = now;
      this.#plan = this.#forecast.plan(this.#lane.track.likenessAt(ticket));
      this.#timerSet = false;
    }
    const { until, resumeAt, resumeUntil } = this.#plan;
    const elapsed = now - this.#since;
    if (elapsed < until || (elapsed >= resumeAt && elapsed < resumeUntil)) return true;
    if (!this.#timerSet && elapsed < resumeAt && resumeAt !== Infinity)
      this.#setTimer(now, this.#since + resumeAt);
    return false;
  }

  #setTimer(now: number, due: number): void {
    this.#timerSet = true;
    const token = wakeToken(() => {
      this.#forecast.recordTimer(performance.now() - due);
      this.#lane.context.scheduler.serviceNow(this.#lane);
    });
    native.wakeAfter(Math.ceil((due - now) * 1000), token);
  }

  #sleepUntil(ticket: number): void {
    const lane = this.#lane;
    const { track, context } = lane;
    context.scheduler.setAsleep(lane, true);
    this.#alarms = this.#alarms.filter((alarm) => alarm > track.reached);
    if (this.#alarms.some((alarm) => alarm <= ticket)) return;
    try {
      if (this.#alarms.length >= MAX_ALARMS || !tryDriver(() => this.#setAlarm(ticket)))
        context.scheduler.retry(lane);
    } catch {
      context.scheduler.retry(lane); // If the device has faulted, that poll says so.
    }
  }

  /**
   * A callback in the work stream would stall the kernels behind it for some 50 µs, so each waits on a side
   * stream. That carries one at a time, so an early event never queues behind a late one.
   */
  #setAlarm(ticket: number): void {
    const lane = this.#lane;
    const { streams, scheduler, traits } = lane.context;
    const needsSide = traits.wakeUp !== 'event-callback';
    const side = needsSide ? streams.take(ORDINARY) : lane.track.id;
    if (side === undefined) {
      streams.refill(ORDINARY).catch(() => {});
      scheduler.retry(lane);
      return;
    }
    const token = wakeToken(() => {
      if (needsSide) streams.giveBack(ORDINARY, side);
      this.#alarms = this.#alarms.filter((alarm) => alarm !== ticket);
      scheduler.serviceNow(lane);
    });
    native.wakeAtTicket(lane.track.id, ticket, side, token);
    this.#alarms.push(ticket);
  }
}
