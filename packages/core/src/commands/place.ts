import type { DeviceCommand } from './operation.js';

/** `stream.waitFor`: only takes a place in the stream, where it waits for what it is told to. */
export class Place implements DeviceCommand {
  readonly name = 'waitFor';
  readonly load = 0;
  readonly quick = true;

  declare(): void {}

  issue(): 'done' {
    return 'done';
  }
}
