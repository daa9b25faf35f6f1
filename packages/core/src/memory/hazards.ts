import type { Command } from '../engine/command.js';
import type { Lane } from '../engine/lane.js';

const MIN_SWEEP = 16;

/** A run of bytes with one history: its last writer, and the last reader on each lane since. */
class Segment {
  start: number;
  end: number;
  writer: Command | undefined = undefined;
  reader: Command | undefined = undefined;
  /** Only where several lanes read at once. */
  otherReaders: Map<Lane, Command> | undefined = undefined;
  #sweepAt = MIN_SWEEP;

  constructor(start: number, end: number) {
    this.start = start;
    this.end = end;
  }

  read(command: Command): void {
    if (this.writer) command.dependOn(this.writer);
    const previous = this.reader;
    this.reader = command;
    if (!previous || previous.retired || previous.lane === command.lane) return;
    this.otherReaders ??= new Map();
    if (this.otherReaders.set(previous.lane, previous).size > this.#sweepAt) this.forgetRetired();
  }

  write(command: Command): void {
    if (this.writer) command.dependOn(this.writer);
    if (this.reader) command.dependOn(this.reader);
    if (this.otherReaders) for (const reader of this.otherReaders.values()) command.dependOn(reader);
    this.writer = command;
    this.reader = undefined;
    this.otherReaders = undefined;
  }

  /** Keeps the bytes before `at`, and returns the rest. */
  split(at: number): Segment {
    const rest = new Segment(at, this.end);
    rest.writer = this.writer;
    rest.reader = this.reader;
    rest.otherReaders = this.otherReaders && new Map(this.otherReaders);
    this.end = at;
    return rest;
  }

  forgetRetired(): void {
    if (this.writer?.retired) this.writer = undefined;
    if (this.reader?.retired) this.reader = undefined;
    if (!this.otherReaders) return;
    for (const [lane, reader] of this.otherReaders) if (reader.retired) this.otherReaders.delete(lane);
    this.#sweepAt = 2 * this.otherReaders.size + MIN_SWEEP;
    if (this.otherReaders.size === 0) this.otherReaders = undefined;
  }

  sameHistoryAs(other: Segment): boolean {
    return (
      this.writer === other.writer &&
      this.reader === other.reader &&
      !this.otherReaders &&
      !other.otherReaders
    );
  }
}

/** Which pending commands use which bytes of an allocation: sorted segments that together cover all of it. */
export class Hazards {
  readonly #segments: Segment[];
  #mergeAt = MIN_SWEEP;

  constructor(byteLength: number) {
    this.#segments = [new Segment(0, byteLength)];
  }

  /** Makes `command` depend on the commands that it conflicts with, and notes its own use. */
  access(command: Command, start: number, end: number, writes: boolean): void {
    const segments = this.#segments;
    const head = segments[0] as Segment;
    if (start === 0 && end === head.end) {
      if (writes) head.write(command);
      else head.read(command);
      return;
    }
    const first = this.#cutAt(start);
    let next = first;
    for (let segment: Segment | undefined; segment?.end !== end; next++) {
      segment = segments[next] as Segment;
      if (segment.end > end) segments.splice(next + 1, 0, segment.split(end));
      if (writes) segment.write(command);
      else segment.read(command);
    }
    if (next - first > 1) this.#merge(first, next);
    if (segments.length > this.#mergeAt) {
      this.#merge(0, segments.length);
      this.#mergeAt = 2 * segments.length + MIN_SWEEP;
    }
  }

  /** For when no command is pending. */
  clear(): void {
    const segments = this.#segments;
    const first = segments[0] as Segment;
    if (segments.length > 1) {
      first.end = (segments.at(-1) as Segment).end;
      segments.length = 1;
    }
    first.writer = first.reader = first.otherReaders = undefined;
  }

  /** The commands whose end is the end of all pending use of these bytes. */
  usersOf(start: number, end: number): Command[] {
    const users = this.#segments
      .filter((segment) => segment.start < end && start < segment.end)
      .flatMap(({ writer, reader, otherReaders }) => [writer, reader, ...(otherReaders?.values() ?? [])]);
    return [...new Set(users)].filter((user): user is Command => user?.retired === false);
  }

  /** The index of the segment that starts at `offset`, which is split off if need be. */
  #cutAt(offset: number): number {
    const segments = this.#segments;
    let low = 0;
    for (let high = segments.length - 1; low < high; ) {
      const middle = (low + high) >>> 1;
      if ((segments[middle] as Segment).end <= offset) low = middle + 1;
      else high = middle;
    }
    const segment = segments[low] as Segment;
    if (segment.start === offset) return low;
    segments.splice(low + 1, 0, segment.split(offset));
    return low + 1;
  }

  #merge(from: number, to: number): void {
    const segments = this.#segments;
    let kept = from;
    for (let i = from; i < to; i++) {
      const segment = segments[i] as Segment;
      const previous = kept > from ? segments[kept - 1] : undefined;
      segment.forgetRetired();
      if (previous?.sameHistoryAs(segment)) previous.end = segment.end;
      else segments[kept++] = segment;
    }
    segments.splice(kept, to - kept);
  }
}
