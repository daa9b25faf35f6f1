import { types } from 'node:util';
import { dtypes, expectation, isArrayOf, wrongType } from '#support';
import { scalarBytes } from '../compile/scalars.js';
import type { Connection } from '../driver/connection.js';
import type { Encoder } from '../driver/encoder.js';
import type { Label } from '../engine/operation.js';
import { addressOf } from '../memory/allocation.js';
import type { View } from '../memory/view.js';
import { checkBuffer } from './arguments.js';
import type { Recordable, User } from './operation.js';

const PATTERN_SIZES = [1, 2, 4, 8, 16, 32, 64, 128];

interface Run {
  address: number;
  bytes: number;
  pattern: Uint8Array;
}

function patternFor({ dtype, byteLength }: View, value: unknown): Uint8Array {
  if (!types.isTypedArray(value)) return scalarBytes(dtype, 'value', value);
  const size = value.byteLength;
  const bytes = PATTERN_SIZES.includes(size) && new Uint8Array(value.buffer, value.byteOffset, size).slice();
  if (!isArrayOf(dtype, value) && !isArrayOf('u8', value)) {
    throw wrongType('the pattern', `a ${dtypes[dtype].Array.name} or bytes`, value);
  }
  if (!bytes)
    throw new RangeError(expectation("the pattern's bytes", `one of ${PATTERN_SIZES.join(', ')}`, size));
  if (byteLength % size !== 0) {
    throw new RangeError(expectation("dst's bytes", `a multiple of the pattern's ${size}`, byteLength));
  }
  return bytes;
}

/** Drivers fill only from an address that is a multiple of the pattern's size, so ragged ends go separately. */
function alignedRuns(start: number, bytes: number, pattern: Uint8Array): Run[] {
  const runs: Run[] = [];
  for (let done = 0; done < bytes; ) {
    const address = start + done;
    let size = pattern.length;
    while (address % size !== 0 || size > bytes - done) size /= 2;
    const length = size === pattern.length ? Math.floor((bytes - done) / size) * size : size;
    const phase = done % pattern.length;
    const rotated = pattern.slice(0, size).map((_, i) => pattern[(phase + i) % pattern.length] as number);
    runs.push({ address, bytes: length, pattern: rotated });
    done += length;
  }
  return runs;
}

/** `stream.fill`: repeats a value or a pattern over a buffer. */
export class Fill implements Recordable {
  readonly name = 'fill';
  readonly load: number;
  readonly quick = true;
  readonly #target: View;
  readonly #runs: Run[];

  constructor(connection: Connection, dst: unknown, value: unknown) {
    const target = checkBuffer(connection, 'dst', dst);
    this.#target = target;
    this.#runs = alignedRuns(addressOf(target), target.byteLength, patternFor(target, value));
    this.load = this.#runs.length;
  }

  declare(user: User): void {
    user.use(this.#target, 'overwrite');
  }

  issue(encoder: Encoder): 'done' {
    for (const { address, bytes, pattern } of this.#runs) encoder.fill(address, bytes, pattern);
    return 'done';
  }

  label(): Label {
    return { kind: 'fill', name: 'fill', bytes: this.#target.byteLength };
  }
}
