import { checkArray, checkInteger, closedError, wrongType } from '#support';
import { scalarWords } from '../compile/scalars.js';
import type { Connection } from '../driver/connection.js';
import type { Encoder } from '../driver/encoder.js';
import type { Label } from '../engine/operation.js';
import { addressOf, type DataRange } from '../memory/allocation.js';
import type { View } from '../memory/view.js';
import { checkBuffer } from './arguments.js';
import { Geometry, type LaunchConfig } from './geometry.js';
import type { Argument, KernelEntry } from './kernel-entry.js';
import { layOutLocals } from './launch-values.js';
import type { Recordable, User } from './operation.js';

/** The length of `Geometry.words`. As a constant of this file, it lets the compiler unroll their copy. */
const HEADER_WORDS = 8;
const NO_VALUES: number[] = [];

/** Gives the `__local` arguments in `values` their final form, and returns the geometry with room for them. */
function withLocals(entry: KernelEntry, positions: number[], geometry: Geometry, values: number[]): Geometry {
  const bytes = layOutLocals(values, positions, entry.connection.capabilities.loadsBinaries);
  checkInteger('the bytes of __local memory', bytes, 0, entry.info.maxDynamicSharedBytes);
  return geometry.withSharedBytes(bytes + (bytes % 2)); // An odd size would be taken for a remainder word.
}

/** `stream.launch`: runs a kernel. What never changes is in getters, as each field costs a launch some time. */
export class Launch implements Recordable {
  readonly #kernel: KernelEntry;
  readonly #geometry: Geometry;
  readonly #buffers: (View | null)[];
  /** The words of every argument but the pointers. */
  readonly #values: number[];

  constructor(connection: Connection, entry: KernelEntry, config: LaunchConfig, args: readonly unknown[]) {
    const { valueWords, arguments: all } = entry;
    const arity = all.length;
    connection.assertOwns(entry.connection, 'the kernel');
    if (entry.program.closed) throw closedError("kernel's program", 'launch');
    if (checkArray('args', args).length !== arity)
      throw wrongType(`the arguments of ${entry.info.name}`, `${arity}`, args.length);

    const geometry = Geometry.of(entry, config);
    const buffers = new Array<View | null>(entry.pointers.length);
    const values = valueWords > 0 ? new Array<number>(valueWords) : NO_VALUES;
    for (let i = 0, word = 0, pointers = 0; i < arity; i++) {
      const { name, dtype, encode, pack, words } = all[i] as Argument;
      const value = args[i];
      if (encode) {
        encode(name, value);
        values[word] = scalarWords[0] as number;
        values[word + 1] = scalarWords[1] as number;
      } else if (pack) {
        pack(name, value, values, word);
      } else {
        const buffer = value === null ? null : checkBuffer(connection, name, value);
        if (buffer !== null && buffer.dtype !== dtype && dtype !== undefined)
          throw wrongType(`the dtype of ${name}`, dtype, buffer.dtype);
        buffers[pointers++] = buffer;
      }
      word += words;
    }
    this.#kernel = entry;
    this.#geometry = entry.localWords ? withLocals(entry, entry.localWords, geometry, values) : geometry;
    this.#values = values;
    this.#buffers = buffers;
  }

  get name(): string {
    return 'launch';
  }

  get load(): number {
    return this.#geometry.load;
  }

  get quick(): boolean {
    return true;
  }

  get likeness(): number {
    return this.#kernel.id;
  }

  get variables(): readonly DataRange[] {
    return this.#kernel.variables;
  }

  declare(user: User): void {
    const { program, pointers, variables } = this.#kernel;
    const { hasThreads } = this.#geometry;
    user.hold(program);
    for (let i = 0; i < pointers.length; i++) {
      const { place, usage } = pointers[i] as KernelEntry['pointers'][number];
      const buffer = this.#buffers[place] as View | null;
      if (buffer !== null) user.use(buffer, usage === 'overwrite' && !hasThreads ? 'update' : usage);
    }
    for (let i = 0; i < variables.length; i++) user.touch(variables[i] as DataRange, 'update');
  }

  issue(encoder: Encoder): 'done' {
    const { words: header, hasThreads } = this.#geometry;
    if (!hasThreads) return 'done';
    const buffers = this.#buffers;
    const values = this.#values;
    const all = this.#kernel.arguments;
    let at = encoder.launch(HEADER_WORDS + values.length + 2 * buffers.length);
    const record = encoder.words;
    for (let i = 0; i < HEADER_WORDS; i++) record[at + i] = header[i] as number;
    at += HEADER_WORDS;
    for (let i = 0, word = 0, pointers = 0; i < all.length; i++) {
      const { words } = all[i] as Argument;
      if (words === 0) {
        const buffer = buffers[pointers++] as View | null;
        encoder.setLong(at, buffer === null ? 0 : addressOf(buffer));
        at += 2;
      } else if (words === 2) {
        record[at++] = values[word++] as number;
        record[at++] = values[word++] as number;
      } else {
        for (const end = word + words; word < end; ) record[at++] = values[word++] as number;
      }
    }
    return 'done';
  }

  label(): Label {
    return { kind: 'kernel', name: this.#kernel.info.name };
  }
}
