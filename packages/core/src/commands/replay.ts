import { closedError } from '#support';
import type { Connection } from '../driver/connection.js';
import type { Encoder } from '../driver/encoder.js';
import type { Label, Step } from '../engine/operation.js';
import type { DeviceCommand, User } from './operation.js';
import type { Recording } from './recording.js';

/** Without graphs in the driver, a replay hands over this many commands at a time. */
const REPLAY_STEP = 32;

/** `stream.launchGraph`: runs what a graph has recorded. */
export class Replay implements DeviceCommand {
  readonly name = 'launchGraph';
  readonly load: number;
  readonly #recording: Recording;
  #next = 0;

  constructor(connection: Connection, recording: Recording) {
    connection.assertOwns(recording.connection, 'the graph');
    if (recording.closed) throw closedError('graph', 'launchGraph');
    this.#recording = recording;
    this.load = Math.min(recording.operations.length, REPLAY_STEP);
  }

  declare(user: User): void {
    user.hold(this.#recording);
    for (const { range, usage, rows } of this.#recording.accesses) user.touch(range, usage, rows);
    for (const variables of this.#recording.variables)
      for (const range of variables) if (!range.allocation.closed) user.touch(range, 'update');
  }

  issue(encoder: Encoder): Step {
    const { operations, nativeId } = this.#recording;
    if (nativeId !== 0) {
      encoder.launchGraph(nativeId);
      return 'done';
    }
    for (const operation of operations.slice(this.#next, this.#next + REPLAY_STEP)) operation.issue(encoder);
    this.#next += REPLAY_STEP;
    return this.#next < operations.length ? 'more' : 'done';
  }

  label(): Label {
    return { kind: 'graph', name: 'graph' };
  }
}
