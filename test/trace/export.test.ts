import fc from 'fast-check';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { toChromeJson } from '../../packages/core/dist/trace/export-chrome.js';
import { toSvg } from '../../packages/core/dist/trace/export-svg.js';

const KINDS = ['write', 'kernel', 'read', 'copy', 'fill', 'graph', 'external'];
const [UPLOAD, KERNEL, TRACK] = ['2f6fdd', '1a8754', 'f3f5f7'];

const span = (fields) => ({
  stream: 's',
  streamId: 0,
  name: 'k',
  kind: 'kernel',
  start: 0,
  duration: 1,
  ...fields,
});
const traceOf = (...spans) => ({ device: 'Device', spans: spans.map(span) });
const textsOf = (svg) => [...svg.matchAll(/>([^<>\n]+)</g)].map(([, text]) => text);

/** Renders an SVG, and gives the colour at a share of the width, near the foot of a lane. */
async function render(svg) {
  const { data, info } = await sharp(Buffer.from(svg)).raw().toBuffer({ resolveWithObject: true });
  return (lane, share) => {
    const at = ((97 + 34 * lane) * info.width + Math.round(share * info.width)) * info.channels;
    return data.toString('hex', at, at + 3);
  };
}

describe('Chrome trace JSON', () => {
  test('has a named thread for each stream, and complete events in microseconds', () => {
    const trace = traceOf(
      { streamId: 9, start: 0.1, duration: 0.2 },
      { kind: 'write', name: 'a "b"', bytes: 8 },
    );
    const { traceEvents } = JSON.parse(toChromeJson(trace));
    const named = (name) => traceEvents.filter((event) => event.name === name);
    expect(named('process_name')).toMatchObject([{ ph: 'M', args: { name: 'Device' } }]);
    const [first, second] = named('thread_name');
    expect([first.args.name, second.args.name, first.tid === second.tid]).toEqual(['s', 's', false]);
    expect(traceEvents.filter(({ ph }) => ph === 'X')).toEqual([
      {
        ph: 'X',
        name: 'a "b"',
        cat: 'write',
        pid: first.pid,
        tid: first.tid,
        ts: 0,
        dur: 1000,
        args: { bytes: 8 },
      },
      { ph: 'X', name: 'k', cat: 'kernel', pid: first.pid, tid: second.tid, ts: 100, dur: 200, args: {} },
    ]);
  });
});

describe('the SVG timeline', () => {
  const overlapping = traceOf(
    { stream: 'first', kind: 'write', name: 'write', start: 100, duration: 2 },
    { stream: 'first', name: 'blur', start: 102, duration: 2 },
    { stream: 'second', streamId: 1, kind: 'write', name: 'write', start: 102, duration: 2 },
  );

  test('draws each span in its lane, at its time, in the colour of its kind', async () => {
    const colourAt = await render(toSvg(overlapping));
    expect([colourAt(0, 0.25), colourAt(0, 0.7), colourAt(1, 0.25), colourAt(1, 0.7)]).toEqual([
      UPLOAD,
      KERNEL,
      TRACK,
      UPLOAD,
    ]);
  });

  test('has a heading, a time axis and a legend, and refers to nothing outside itself', () => {
    const svg = toSvg(overlapping);
    const summary = '3 commands on 2 streams in 4 ms · 1.5 streams busy on average';
    expect(textsOf(svg)).toEqual(
      expect.arrayContaining([
        'Device',
        summary,
        'first',
        'second',
        'blur',
        '0 ms',
        '0.5 ms',
        '4 ms',
        'upload',
        'kernel',
      ]),
    );
    expect(svg).not.toMatch(/download|href|url\(|@import|<script/);
  });

  test.for([
    { what: 'no spans', trace: traceOf() },
    { what: 'an instant', trace: traceOf({ duration: 0 }) },
    { what: 'nanoseconds', trace: traceOf({ duration: 3e-5 }) },
    { what: 'hours', trace: traceOf({}, { start: 1e7 }) },
  ])('draws $what', async ({ trace }) => {
    const svg = toSvg(trace);
    expect(svg).not.toMatch(/NaN|Infinity|undefined|\de[+-]\d+ [µm]?s/);
    await render(svg);
  });

  test('keeps any name as text', async () => {
    const awkward = fc.constantFrom('<script>', '&', '"', ']]>', '\0', '\n', '\ud800', '\uffff', '😀', 'x');
    const names = fc.array(awkward, { maxLength: 40, size: 'max' }).map((parts) => parts.join(''));
    const isWellFormed = async (name) => {
      const svg = toSvg({ device: name, spans: [span({ stream: name, name })] });
      expect(svg).not.toContain('<script');
      await sharp(Buffer.from(svg)).metadata();
    };
    await fc.assert(fc.asyncProperty(names, isWellFormed), { seed: 4, numRuns: 40 });
    expect(toSvg(traceOf({ stream: 'a<b & c' }))).toContain('a&lt;b &amp; c');
  });

  test('shows where a lane of countless spans was busy', async () => {
    const spans = Array.from({ length: 100_000 }, (_, i) =>
      span(i < 50_000 ? { start: i } : { start: i + 50_000, kind: 'write' }),
    );
    const svg = toSvg({ device: 'Device', spans });
    const colourAt = await render(svg);
    expect([colourAt(0, 0.2), colourAt(0, 0.5), colourAt(0, 0.8)]).toEqual([KERNEL, TRACK, UPLOAD]);
    expect(svg.length).toBeLessThan(10_000);
  });

  test('stays under a megabyte, with the busiest 24 of any number of streams', () => {
    const spans = Array.from({ length: 300_000 }, (_, i) => {
      const streamId = i % 100;
      const duration = 0.01 * (streamId + 1);
      return span({
        stream: `s${streamId}`,
        streamId,
        kind: KINDS[i % 7],
        start: Math.floor(i / 100),
        duration,
      });
    });
    const svg = toSvg({ device: 'Device', spans });
    expect(svg.length).toBeLessThan(2 ** 20);
    expect(textsOf(svg).filter((text) => /^s\d/.test(text))).toEqual(
      Array.from({ length: 24 }, (_, i) => `s${76 + i}`),
    );
    expect(svg).toContain('the 24 busiest are shown');
  });
});
