import { SortedList } from '#support';

/** Why some bytes do not hold what the program put there: the command that should have written them failed. */
export interface Cause {
  readonly error: unknown;
}

/** The bytes of an allocation from `start` up to `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Bytes that are spoilt by `cause`, or without one have never been written. */
interface Mark extends Span {
  readonly cause: Cause | undefined;
}

const NONE: readonly Mark[] = [];

/**
 * The bytes of an allocation that a command must not read as they are, once all commands queued so far have run.
 * _Unwritten_ bytes still hold their last owner's data, and are cleared before their first use. _Spoilt_ bytes make
 * the command that reads them fail.
 */
export class Contents {
  readonly #byteLength: number;
  /** Stands for one mark over all the bytes, since most buffers are then written whole and never need a list. */
  #isFresh: boolean;
  #marks: SortedList<Mark> | undefined = undefined;
  /** Unwritten bytes that a queued command has undertaken to clear, and has not yet. */
  #claimed: Set<Span> | undefined = undefined;

  constructor(byteLength: number, isFresh: boolean) {
    this.#byteLength = byteLength;
    this.#isFresh = isFresh && byteLength > 0;
  }

  /** Whether no byte is unwritten or spoilt. */
  get isSound(): boolean {
    return !this.#isFresh && this.#marks === undefined;
  }

  /** What spoilt the first of these bytes that is spoilt. */
  causeIn(start: number, end: number): Cause | undefined {
    return this.#within(start, end).find(({ cause }) => cause)?.cause;
  }

  overwrite(start: number, end: number): void {
    if (this.#isFresh && end - start === this.#byteLength) this.#isFresh = false;
    else for (const mark of this.#within(start, end)) this.#erase(mark, start, end);
  }

  spoil(start: number, end: number, cause: Cause): void {
    this.overwrite(start, end);
    this.#add(start, end, cause);
  }

  /** Returns the bytes that the caller must now clear: the unwritten ones, and with `spoiltToo` the spoilt ones. */
  claim(start: number, end: number, spoiltToo: boolean): Span[] {
    const marks = this.#within(start, end).filter(({ cause }) => spoiltToo || !cause);
    const spans = marks.map((mark) => this.#erase(mark, start, end));
    this.#claimed ??= new Set();
    for (const span of spans) this.#claimed.add(span);
    return spans;
  }

  /** Ends a claim, and tells whether its bytes still need clearing. */
  settle(claim: Span): boolean {
    return this.#claimed?.delete(claim) === true;
  }

  /** Has `clear` set to zero, before it returns, all that would otherwise be cleared later, under writes that nobody declared. */
  expose(clear: (spans: readonly Span[]) => void): void {
    if (this.isSound && !this.#claimed) return;
    const unwritten = this.#within(0, this.#byteLength).filter(({ cause }) => !cause);
    const spans = [...unwritten, ...(this.#claimed ?? [])];
    if (spans.length > 0) clear(spans);
    for (const mark of unwritten) this.#erase(mark, mark.start, mark.end);
    this.#claimed = undefined;
  }

  #within(start: number, end: number): readonly Mark[] {
    if (this.#isFresh) {
      this.#isFresh = false;
      this.#add(0, this.#byteLength, undefined);
    }
    if (!this.#marks || start >= end) return NONE;
    const found: Mark[] = [];
    for (const mark of this.#marks.from(start + 1)) {
      if (mark.start >= end) break;
      found.push(mark);
    }
    return found;
  }

  #add(start: number, end: number, cause: Cause | undefined): void {
    if (start >= end) return;
    this.#marks ??= new SortedList((mark) => mark.end);
    this.#marks.add({ start, end, cause });
  }

  /** Removes the part of `mark` that lies from `start` up to `end`, and returns that part. */
  #erase(mark: Mark, start: number, end: number): Span {
    this.#marks?.delete(mark);
    this.#add(mark.start, start, mark.cause);
    this.#add(end, mark.end, mark.cause);
    if (this.#marks?.first(0) === undefined) this.#marks = undefined;
    return { start: Math.max(mark.start, start), end: Math.min(mark.end, end) };
  }
}
