import { checkArray, closedError, expectation } from '#support';
import { scalarWords } from '../compile/scalars.js';
import type { Parameter } from '../compile/signature.js';
import type { Connection } from '../driver/connection.js';
import type { Encoder } from '../driver/encoder.js';
import type { Label } from '../engine/operation.js';
import { addressOf } from '../memory/allocation.js';
import type { View } from '../memory/view.js';
import { checkBuffer } from './arguments.js';
import { Geometry, type LaunchConfig } from './geometry.js';
import type { KernelEntry } from './kernel-entry.js';
import type { Recordable, User } from './operation.js';

/** The kernel, the grid, the block and the shared bytes come first in a `gpu::LaunchRecord`. */
const HEADER_WORDS = 8;
const NO_SCALARS: number[] = [];

/** `stream.launch`: runs a kernel. What never changes is in getters, as each field costs a launch some time. */
export class Launch implements Recordable {
  readonly #kernel: KernelEntry;
  readonly #geometry: Geometry;
  readonly #buffers: View[];
  /** Two words for each. */
  readonly #scalars: number[];

  constructor(connection: Connection, entry: KernelEntry, config: LaunchConfig, args: readonly unknown[]) {
    const { parameters } = entry;
    connection.assertOwns(entry.connection, 'the kernel');
    if (entry.program.closed) throw closedError("kernel's program", 'launch');
    if (checkArray('args', args).length !== parameters.length) {
      throw new TypeError(
        expectation(`the arguments of ${entry.info.name}`, `${parameters.length}`, args.length),
      );
    }

    this.#geometry = Geometry.of(entry, config);
    const buffers = new Array<View>(entry.writes.length);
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
      const buffer = checkBuffer(connection, name, args[i]);
      if (buffer.dtype !== dtype)
        throw new TypeError(expectation(`the dtype of ${name}`, dtype, buffer.dtype));
      buffers[pointers++] = buffer;
    }
    this.#kernel = entry;
    this.#scalars = scalars;
    this.#buffers = buffers;
  }

  get name(): string {
    return 'launch';
  }

  get load(): number {
    return 1;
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
    for (let i = 0; i < writes.length; i++) user.use(this.#buffers[i] as View, writes[i] as boolean);
  }

  issue(encoder: Encoder): 'done' {
    const { words, hasThreads } = this.#geometry;
    if (!hasThreads) return 'done';
    const { id, parameters } = this.#kernel;
    let at = encoder.launch(HEADER_WORDS + 2 * parameters.length);
    const record = encoder.words;
    record[at++] = id;
    for (let i = 0; i < HEADER_WORDS - 1; i++) record[at++] = words[i] as number;
    for (let i = 0, word = 0, pointers = 0; i < parameters.length; i++, at += 2) {
      if ((parameters[i] as Parameter).encode) {
        record[at] = this.#scalars[word++] as number;
        record[at + 1] = this.#scalars[word++] as number;
      } else {
        encoder.setLong(at, addressOf(this.#buffers[pointers++] as View));
      }
    }
    return 'done';
  }

  label(): Label {
    return { kind: 'kernel', name: this.#kernel.info.name };
  }
}
