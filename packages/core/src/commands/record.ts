import type { Connection } from '../driver/connection.js';
import type { Encoder } from '../driver/encoder.js';
import type { NativeEvent } from '../driver/native-event.js';
import type { Command } from '../engine/command.js';
import type { Marker } from '../engine/marker.js';
import type { DeviceCommand } from './operation.js';

/** `stream.record` and `event.record`: moves a reusable event to this point of the stream. */
export class RecordEvent implements DeviceCommand {
  readonly name = 'record';
  readonly load = 1;
  readonly quick = true;
  readonly #marker: Marker;
  #event!: NativeEvent;

  constructor(connection: Connection, marker: Marker) {
    connection.assertOwns(marker.engine.connection, 'the event');
    this.#marker = marker;
  }

  get direct(): boolean {
    return this.#marker.exposed;
  }

  declare(): void {}

  accept(command: Command): void {
    this.#event = this.#marker.recordBy(command);
  }

  issue(encoder: Encoder): 'done' {
    encoder.recordEvent(this.#event.id);
    return 'done';
  }
}
