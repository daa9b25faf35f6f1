import { expect, test } from 'vitest';
import { Timebase } from '../../packages/core/dist/trace/timebase.js';

test('spans an hour into a trace are as exact as the first, although the driver gives 32-bit floats', () => {
  let held = 0;
  const eventAt = (ms) => ({
    ms,
    millisecondsSince: (prior) => Math.fround(ms - prior.ms),
    retain: () => held++,
    release: () => held--,
  });
  const timebase = new Timebase();
  let worst = 0;
  for (let ms = 0; ms < 3_600_000; ms += 97 + Math.sin(ms))
    worst = Math.max(worst, Math.abs(timebase.timeOf(eventAt(ms)) - ms));
  expect(worst).toBeLessThan(0.01);
  const [first, second] = [3_600_000, 3_600_000.004].map((ms) => timebase.timeOf(eventAt(ms)));
  expect(second - first).toBeCloseTo(0.004, 3);
  expect(held).toBe(1);
  timebase.close();
  expect(held).toBe(0);
});
