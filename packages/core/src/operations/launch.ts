import { checkBuffer, type DeviceBuffer } from '../buffer.js';
import { checkArray } from '../checks.js';
import { launchRecord, native } from '../driver.js';
import type { Context } from '../engine/context.js';
import type { Label } from '../engine/operation.js';
import { closedError, expectation } from '../errors.js';
import { Kernel, type KernelEntry, type Parameter } from '../kernel.js';
import { addressOf } from '../memory/allocation.js';
import { scalarWords } from '../scalars.js';
import { type LaunchConfig, writeGeometry } from './geometry.js';
import type { Recordable, User } from './recordable.js';

/** The kernel, the grid, the block and the shared bytes come first in a `gpu::LaunchRecord`. */
const HEADER_WORDS = 8;

export class Launch implements Recordable {
  readonly load = 1;
  readonly #kernel: KernelEntry;
  readonly #words: number[];
  readonly #buffers: DeviceBuffer[];
  readonly #hasThreads: boolean;

  constructor(context: Context, kernel: unknown, config: LaunchConfig, args: readonly unknown[]) {
    if (!(kernel instanceof Kernel)) throw new TypeError(expectation('kernel', 'a Kernel', kernel));
    const { entry } = kernel;
    const { parameters } = entry;
    context.assertOwns(entry.context, 'the kernel');
    if (entry.program.closed) throw closedError("kernel's program", 'launch');
    if (checkArray('args', args).length !== parameters.length) {
      throw new TypeError(
        expectation(`the arguments of ${kernel.name}`, `${parameters.length}`, args.length),
      );
    }

    const words = new Array<number>(HEADER_WORDS + 2 * parameters.length);
    const buffers = new Array<DeviceBuffer>(entry.writes.length);
    words[0] = entry.id;
    this.#hasThreads = writeGeometry(words, entry, config);
    for (let i = 0, word = HEADER_WORDS, pointers = 0; i < parameters.length; i++, word += 2) {
      const { name, dtype, encode } = parameters[i] as Parameter;
      if (encode) {
        encode(name, args[i]);
        words[word] = scalarWords[0] as number;
        words[word + 1] = scalarWords[1] as number;
        continue;
      }
      const buffer = checkBuffer(context, name, args[i]);
      if (buffer.dtype !== dtype)
        throw new TypeError(expectation(`the dtype of ${name}`, dtype, buffer.dtype));
      const address = addressOf(buffer);
      words[word] = address | 0;
      words[word + 1] = (address / 2 ** 32) | 0;
      buffers[pointers++] = buffer;
    }
    this.#kernel = entry;
    this.#words = words;
    this.#buffers = buffers;
  }

  declare(user: User): void {
    const { program, writes } = this.#kernel;
    user.hold(program);
    for (let i = 0; i < writes.length; i++)
      user.touch(this.#buffers[i] as DeviceBuffer, writes[i] as boolean);
  }

  issue(stream: number): 'done' {
    if (!this.#hasThreads) return 'done';
    const words = this.#words;
    const record = launchRecord;
    for (let i = 0; i < words.length; i++) record[i] = words[i] as number;
    native.launch(stream);
    return 'done';
  }

  label(): Label {
    return { kind: 'kernel', name: this.#kernel.info.name };
  }
}
