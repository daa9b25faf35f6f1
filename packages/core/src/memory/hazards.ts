import type { Command } from '../engine/command.js';
import { LastUses } from './last-uses.js';

const MAX_CHILDREN = 32;
const MIN_SWEEP = 16;

/** The index of the node that has the byte at `offset`. Every access to a view comes here, so it makes no closure. */
function childAt(children: readonly Node[], offset: number): number {
  let low = 0;
  for (let high = children.length - 1; low < high; ) {
    const middle = (low + high) >>> 1;
    if ((children[middle] as Node).end > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** A run of bytes. Its children, if it has any, are in order and cover all of it. */
class Node {
  start: number;
  end: number;
  children: Node[] | undefined = undefined;
  /** The commands that write, and that read, any of these bytes. */
  readonly writers = new LastUses();
  readonly readers = new LastUses();
  /** The commands that read all of these bytes, of which the children know nothing. */
  wholeReaders: LastUses | undefined = undefined;

  constructor(start: number, end: number) {
    this.start = start;
    this.end = end;
  }

  /** For a command that uses all of these bytes, however many children there are. */
  accessAll(command: Command, writes: boolean): void {
    this.writers.precede(command);
    if (writes) {
      this.readers.precede(command);
      this.clear();
      this.writers.add(command);
      return;
    }
    this.readers.add(command);
    this.wholeReaders?.add(command);
  }

  /** For a command that uses part of a node with children. Returns how many nodes that adds. */
  accessPart(command: Command, start: number, end: number, writes: boolean): number {
    const children = this.children as Node[];
    if (writes) this.wholeReaders?.precede(command);
    (writes ? this.writers : this.readers).add(command);
    let added = 0;
    let i = childAt(children, start);
    for (; i < children.length && (children[i] as Node).start < end; i++) {
      const child = children[i] as Node;
      const lacksStart = child.start < start;
      if (!child.children && (lacksStart || child.end > end)) {
        children.splice(i + 1, 0, child.#cut(lacksStart ? start : end));
        added++;
        if (lacksStart) continue;
      }
      if (child.start >= start && child.end <= end) child.accessAll(command, writes);
      else added += child.accessPart(command, start, end, writes);
      if (child.overfull) children.splice(++i, 0, child.halve());
    }
    return added;
  }

  get overfull(): boolean {
    return this.children !== undefined && this.children.length > MAX_CHILDREN;
  }

  /** A node of the same bytes, with this one as its only child. */
  parent(): Node {
    const parent = this.#cut(this.end);
    parent.start = this.start;
    parent.children = [this];
    parent.wholeReaders = new LastUses();
    return parent;
  }

  /** Keeps the first half of the children, and returns a node with the rest. */
  halve(): Node {
    const children = this.children as Node[];
    const moved = children.splice(children.length >> 1);
    const rest = new Node((moved[0] as Node).start, this.end);
    this.end = rest.start;
    rest.children = moved;
    rest.wholeReaders = new LastUses();
    rest.wholeReaders.addAll(this.wholeReaders as LastUses);
    this.#summarise();
    rest.#summarise();
    return rest;
  }

  /** Merges the parts that no pending command uses, and returns how many nodes are left. */
  sweep(): number {
    const unwritten = this.writers.forgetRetired();
    if (this.readers.forgetRetired() && unwritten) this.clear();
    if (!this.children) return 1;
    let count = 1;
    const kept: Node[] = [];
    for (const child of this.children) {
      const nodes = child.sweep();
      const previous = kept.at(-1);
      if (previous && child.#unused && previous.#unused) {
        previous.end = child.end;
      } else {
        kept.push(child);
        count += nodes;
      }
    }
    this.children = kept;
    return count;
  }

  clear(): void {
    this.children = undefined;
    this.wholeReaders = undefined;
    this.writers.clear();
    this.readers.clear();
  }

  *usersOf(start: number, end: number): Generator<Command> {
    if (this.children && (start > this.start || end < this.end)) {
      yield* (this.wholeReaders as LastUses).pending();
      for (const child of this.children)
        if (child.start < end && start < child.end) yield* child.usersOf(start, end);
    } else {
      yield* this.writers.pending();
      yield* this.readers.pending();
    }
  }

  get #unused(): boolean {
    return this.writers.forgetRetired() && this.readers.forgetRetired();
  }

  /** Keeps the bytes before `at`, and returns the rest with the same history. */
  #cut(at: number): Node {
    const rest = new Node(at, this.end);
    rest.writers.addAll(this.writers);
    rest.readers.addAll(this.readers);
    this.end = at;
    return rest;
  }

  #summarise(): void {
    this.writers.clear();
    this.readers.clear();
    this.readers.addAll(this.wholeReaders as LastUses);
    for (const child of this.children as Node[]) {
      this.writers.addAll(child.writers);
      this.readers.addAll(child.readers);
    }
  }
}

/**
 * Which pending commands use which bytes of an allocation. It is a B-tree over the boundaries of those uses, in which
 * each node sums up what lies below it, so an access takes logarithmic time however many others it spans.
 */
export class Hazards {
  #root: Node;
  #nodes = 1;
  #sweepAt = MIN_SWEEP;

  constructor(byteLength: number) {
    this.#root = new Node(0, byteLength);
  }

  /** Makes `command` depend on the commands that it conflicts with, and notes its own use. */
  access(command: Command, start: number, end: number, writes: boolean): void {
    if (start === 0 && end === this.#root.end) this.#root.accessAll(command, writes);
    else this.#accessPart(command, start, end, writes);
  }

  /** Notes pending commands, of different lanes, that may write any of the bytes and have not said so. */
  assumeWriters(commands: readonly Command[]): void {
    for (const command of commands) this.#root.writers.add(command);
  }

  /** For when no command is pending. */
  clear(): void {
    this.#root.clear();
    this.#nodes = 1;
    this.#sweepAt = MIN_SWEEP;
  }

  /** The commands whose end is the end of all pending use of these bytes. */
  usersOf(start: number, end: number): Command[] {
    return [...new Set(this.#root.usersOf(start, end))];
  }

  #accessPart(command: Command, start: number, end: number, writes: boolean): void {
    if (!this.#root.children) this.#root = this.#root.parent();
    const root = this.#root;
    this.#nodes += root.accessPart(command, start, end, writes);
    if (root.overfull) {
      this.#root = root.parent();
      this.#root.children?.push(root.halve());
    }
    if (this.#nodes > this.#sweepAt) {
      this.#nodes = this.#root.sweep();
      this.#sweepAt = 2 * this.#nodes + MIN_SWEEP;
    }
  }
}
