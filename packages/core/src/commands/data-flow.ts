// How a command changes what is known of its buffers' contents: as it is queued, and again if it is then skipped.

import type { Command } from '../engine/command.js';
import { type DataRange, touch } from '../memory/allocation.js';
import type { Cause, Span } from '../memory/contents.js';
import { type Claim, Clearing } from './clearing.js';
import type { Rows, StreamCommand, Usage } from './operation.js';
import { Place } from './place.js';

/** The runs of bytes that a command uses. */
function* spansOf({ offset, byteLength }: DataRange, rows: Rows | undefined): Generator<Span> {
  const { count, width, pitch } = rows ?? { count: 1, width: byteLength, pitch: 0 };
  for (let row = 0; row < count; row++)
    yield { start: offset + row * pitch, end: offset + row * pitch + width };
}

/** What stands between one command and its buffers' contents. */
export class Prerequisites {
  /** The bytes that it clears before it writes them. */
  readonly claims: Claim[] = [];
  /** Why it cannot run: it would read spoilt bytes. */
  cause: Cause | undefined = undefined;

  /** Call it before the command's own use of `range` is noted. Afterwards none of those bytes is unwritten. */
  add(range: DataRange, usage: Exclude<Usage, 'order'>, rows: Rows | undefined): void {
    const { contents, offset, byteLength } = range;
    if (usage === 'overwrite' && rows?.count === 1) contents.overwrite(offset, offset + rows.width);
    const claims = contents
      .claim(offset, offset + byteLength, usage === 'reset')
      .map((span) => ({ range, span }));
    if (usage === 'update' || usage === 'reset') for (const claim of claims) this.claims.push(claim);
    else if (claims.length > 0) clearAside(range, claims);
    if (!contents.causeIn(offset, offset + byteLength)) return;
    for (const { start, end } of spansOf(range, rows)) {
      if (usage === 'overwrite') contents.overwrite(start, end);
      else this.cause ??= contents.causeIn(start, end);
    }
  }
}

/** Bytes that a command leaves as they are get a command of their own, so that other readers need not wait for that one. */
function clearAside({ allocation }: DataRange, claims: readonly Claim[]): void {
  allocation.memory.engine.aside(new Clearing(claims, new Place()), (command) => {
    command.lane.onSkipped = undoEffects;
    for (const { span } of claims)
      touch(command, { allocation, offset: span.start, byteLength: span.end - span.start }, true);
  });
}

/** Spoils what a skipped command should have written or cleared. */
export function undoEffects(command: Command, error: unknown): void {
  const operation = command.operation as StreamCommand;
  const cause = { error };
  for (const { range, span } of operation instanceof Clearing ? operation.claims : []) {
    range.contents.settle(span);
    range.contents.spoil(span.start, span.end, cause);
  }
  const spoil = (range: DataRange, usage: Usage, rows?: Rows) => {
    if (usage === 'read' || usage === 'order') return;
    for (const { start, end } of spansOf(range, rows)) range.contents.spoil(start, end, cause);
  };
  operation.declare({ use: spoil, touch: spoil, order() {}, hold() {} });
}
