import { checkArray, closedError, expectation } from '#support';
import { checkBuffer, type DeviceBuffer } from '../buffer.js';
import { launchRecord, native } from '../driver.js';
import type { Context } from '../engine/context.js';
import type { Label } from '../engine/operation.js';
import { Kernel, type KernelEntry, type Parameter } from '../kernel.js';
import { addressOf } from '../memory/allocation.js';
import { scalarWords } from '../scalars.js';
import { Geometry, type LaunchConfig } from './geometry.js';
import type { Recordable, User } from './recordable.js';

/** The kernel, the grid, the block and the shared bytes come first in a `gpu::LaunchRecord`. */
const HEADER_WORDS = 8;
const NO_SCALARS: number[] = [];

export class Launch implements Recordable {
  readonly load = 1;
  readonly #kernel: KernelEntry;
  readonly #geometry: Geometry;
  readonly #buffers: DeviceBuffer[];
  /** Two words for each. */
  readonly #scalars: number[];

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

    this.#geometry = Geometry.of(entry, config);
    const buffers = new Array<DeviceBuffer>(entry.writes.length);
    const scalarCount = parameters.length - buffers.length;
    const scalars = scalarCount > 0 ? new Array<number>(2 * scalarCount) : NO_SCALARS;
    for (let i = 0, word = 0, pointers = 0; i < parameters.length; i++) {
      const { name, dtype, encode } = parameters[i] as Parameter;
      if (encode) {
        encode(name, args[i]);
        scalars[word++] = scalarWords[0] as number;
        scalars[word++] = scalarWords[1] as number;
        continue;
      }
      const buffer = checkBuffer(context, name, args[i]);
      if (buffer.dtype !== dtype)
        throw new TypeError(expectation(`the dtype of ${name}`, dtype, buffer.dtype));
      buffers[pointers++] = buffer;
    }
    this.#kernel = entry;
    this.#scalars = scalars;
    this.#buffers = buffers;
  }

  get quick(): boolean {
    return true;
  }

  get likeness(): number {
    return this.#kernel.id;
  }

  declare(user: User): void {
    const { program, writes } = this.#kernel;
    user.hold(program);
    for (let i = 0; i < writes.length; i++)
      user.touch(this.#buffers[i] as DeviceBuffer, writes[i] as boolean);
  }

  issue(stream: number): 'done' {
    const { words, hasThreads } = this.#geometry;
    if (!hasThreads) return 'done';
    const { id, parameters } = this.#kernel;
    const record = launchRecord;
    record[0] = id;
    for (let i = 1; i < HEADER_WORDS; i++) record[i] = words[i - 1] as number;
    for (let i = 0, at = HEADER_WORDS, word = 0, pointers = 0; i < parameters.length; i++, at += 2) {
      if ((parameters[i] as Parameter).encode) {
        record[at] = this.#scalars[word++] as number;
        record[at + 1] = this.#scalars[word++] as number;
      } else {
        const address = addressOf(this.#buffers[pointers++] as DeviceBuffer);
        record[at] = address;
        record[at + 1] = address / 2 ** 32;
      }
    }
    native.launch(stream);
    return 'done';
  }

  label(): Label {
    return { kind: 'kernel', name: this.#kernel.info.name };
  }
}
