import { SortedList } from '#support';
import type { Mapping } from './mapping.js';

/** The mappings of one allocation, which never overlap. */
export class MappingSet {
  readonly #byEnd = new SortedList<Mapping>(({ offset, byteLength }) => offset + byteLength);
  /** Those of no bytes, which may share a place. */
  readonly #empty = new Set<Mapping>();

  add(mapping: Mapping): void {
    (mapping.byteLength > 0 ? this.#byEnd : this.#empty).add(mapping);
  }

  delete(mapping: Mapping): void {
    (mapping.byteLength > 0 ? this.#byEnd : this.#empty).delete(mapping);
  }

  overlaps(start: number, end: number): boolean {
    const next = this.#byEnd.first(start + 1);
    return start < end && next !== undefined && next.offset < end;
  }

  overlapping(start: number, end: number): Mapping[] {
    const found: Mapping[] = [];
    for (const mapping of this.#byEnd.from(start + 1)) {
      if (start === end || mapping.offset >= end) break;
      found.push(mapping);
    }
    return found;
  }

  within(start: number, end: number): Mapping[] {
    const candidates = [...this.#empty, ...this.overlapping(start, end)];
    return candidates.filter(({ offset, byteLength }) => offset >= start && offset + byteLength <= end);
  }
}
