import type { Encoder } from '../driver/encoder.js';
import type { Engine } from '../engine/engine.js';
import type { DeviceOperation, Step } from '../engine/operation.js';
import { type ByteRange, touch } from './allocation.js';
import { Mapping } from './mapping.js';

const UNMAPS_PER_STEP = 32;

/** Tells the driver that some mappings have ended. */
export class Unmapping implements DeviceOperation {
  readonly essential = true;
  readonly load: number;
  readonly direct: boolean;
  protected readonly mappings: readonly Mapping[];
  #next = 0;

  constructor(mappings: readonly Mapping[]) {
    this.mappings = mappings;
    this.direct = mappings.some((mapping) => mapping.needsDriver);
    this.load = this.direct ? Math.min(mappings.length, UNMAPS_PER_STEP) : 0;
  }

  issue(encoder: Encoder): Step {
    if (!this.direct) return 'done';
    for (const mapping of this.mappings.slice(this.#next, this.#next + UNMAPS_PER_STEP))
      mapping.encodeUnmap(encoder);
    this.#next += UNMAPS_PER_STEP;
    return this.#next < this.mappings.length ? 'more' : 'done';
  }
}

/** Detaches the arrays over these bytes whose mappings a close has ended. */
export function takeBack({ allocation: { lapsed }, offset, byteLength }: ByteRange): void {
  for (const mapping of lapsed?.overlapping(offset, offset + byteLength) ?? []) {
    lapsed?.delete(mapping);
    mapping.detach();
  }
}

/** The live mappings of one device. */
export class Mappings {
  readonly #engine: Engine;
  readonly #all = new Set<Mapping>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** The mapping is on each of `lists` too, until it ends. */
  begin(range: ByteRange, lists: readonly Set<Mapping>[]): Mapping {
    return new Mapping(range, [this.#all, ...lists]);
  }

  /**
   * Ends mappings that no `unmapBuffer` will. Their arrays stay attached, since detaching one under Node's I/O can
   * lose data or abort the process. Only a later command on the same bytes {@link takeBack takes them back}.
   */
  abandon(mappings: Iterable<Mapping> = this.#all): void {
    const live = [...mappings].filter((mapping) => !mapping.ended);
    for (const mapping of live) mapping.lapse();
    const unmapping = new Unmapping(live);
    if (!unmapping.direct || this.#engine.connection.fault) return;
    this.#engine.aside(unmapping, (command) => {
      for (const mapping of live) touch(command, mapping, true);
    });
  }
}
