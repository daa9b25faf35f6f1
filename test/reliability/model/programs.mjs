import fc from 'fast-check';

export const STREAMS = 3;
export const BUFFERS = 4;
/** The slot after the buffers. On CUDA it is a program's variable, and elsewhere one more buffer. It is never replaced. */
export const TABLE = BUFFERS;
/** Each buffer is this many units long, and every range is a whole number of units. */
export const UNITS = 8;
const LARGE_UNIT = 20_001;
export const MAX_LENGTH = UNITS * LARGE_UNIT;

const stream = fc.nat(STREAMS - 1);
const buffer = fc.nat(BUFFERS - 1);
const place = fc.record({ buffer: fc.nat(TABLE), start: fc.nat(UNITS), throughBytes: fc.boolean() });
const units = fc.nat(UNITS);
const value = fc.nat();
const turns = fc.nat(3);
/** An earlier command, counted back from the latest. */
const earlier = fc.nat(12);
/** A new buffer, of which only the units between two places are written. */
const fresh = fc.record({ shared: fc.boolean(), written: fc.tuple(units, units) });
const rounds = fc.nat(5000);
const source = fc.constantFrom('snapshot', 'borrow', 'borrowShared');
/** In elements. Each pitch is the width and a gap. */
const rectangle = fc.record({ width: fc.nat(4), height: fc.nat(4), dstGap: fc.nat(4), srcGap: fc.nat(4) });
const places = fc.array(place, { maxLength: 6 });

function step(weight, kind, fields = {}) {
  return { weight, arbitrary: fc.record({ kind: fc.constant(kind), ...fields }) };
}

function command(weight, kind, fields) {
  return step(weight, kind, { stream, waitFor: fc.option(earlier, { freq: 2 }), ...fields });
}

const STEPS = [
  command(6, 'write', { to: place, units, value, source }),
  command(2, 'upload', { buffer, value, source }),
  command(4, 'fill', { to: place, units, value }),
  command(2, 'fillNarrow', { to: place, units, value, dtype: fc.constantFrom('u8', 'u16') }),
  command(6, 'copy', { to: place, from: place, units }),
  command(3, 'copy2D', { to: place, from: place, rectangle, recorded: fc.boolean() }),
  command(6, 'scramble', { to: place, units, value, rounds, mode: fc.nat(5) }),
  command(3, 'count', { to: place, units, value, recorded: fc.boolean() }),
  command(2, 'scrambleTable', { value, rounds }),
  command(4, 'accumulate', { to: place, from: place, units }),
  command(3, 'blend', { to: place, from: fc.option(place), units, value, recorded: fc.boolean() }),
  command(3, 'runModel', { to: place, from: place, units, into: fc.boolean(), other: stream }),
  step(1, 'batcher', { places, units, value, aborted: fc.nat(6) }),
  step(1, 'pipeline', { places, units, taken: fc.nat(6) }),
  step(1, 'burst', {
    stream,
    to: place,
    from: place,
    units,
    value,
    launches: fc.integer({ min: 20, max: 90 }),
  }),
  command(1, 'graph', { to: place, from: place, units, value }),
  command(5, 'read', { from: place, units, abort: fc.boolean() }),
  command(3, 'map', { to: place, units, value, mode: fc.constantFrom('read', 'write', 'readwrite') }),
  command(3, 'callback', { turns }),
  step(1, 'waitForStream', { stream, other: stream }),
  step(2, 'closeBuffer', { buffer, fresh }),
  command(1, 'free', { buffer, fresh }),
  step(1, 'closeStream', { stream }),
  step(1, 'abortedSynchronize', { stream }),
  step(1, 'awaitCommand', { earlier }),
  step(2, 'pause', { turns }),
];
const FAILURES = [
  command(3, 'callback', { turns, fails: fc.constant(true) }),
  command(2, 'failingExternal', { to: place, units }),
];
const COLLECTIONS = [step(2, 'dropBuffer', { buffer, fresh }), step(1, 'collect')];

function programs(weight, unitLength, extraSteps = []) {
  const arbitrary = fc.record({
    unitLength: fc.constant(unitLength),
    batchLaunches: fc.boolean(),
    buffers: fc.array(fresh, { minLength: BUFFERS, maxLength: BUFFERS }),
    steps: fc.array(fc.oneof(...STEPS, ...extraSteps), { maxLength: 50, size: 'max' }),
  });
  return { weight, arbitrary };
}

/** Random programs. Large buffers and collections are slow, so few programs have them. */
export const program = fc.oneof(
  programs(56, 3),
  programs(40, 3, FAILURES),
  programs(2, 3, [...FAILURES, ...COLLECTIONS]),
  programs(2, LARGE_UNIT, FAILURES),
);
