import { expect, test } from 'vitest';
import { BLIND, Forecast } from '../../packages/core/dist/engine/forecast.js';

/** The plan for a kind of work, after waits for it of these lengths. */
function planAfter(durations, forecast = new Forecast(), likeness = 1) {
  for (const duration of durations) {
    forecast.plan(likeness);
    forecast.recordWait(duration, true);
  }
  return forecast.plan(likeness);
}

test.for([[[]], [[20, 20]], [[0.05, 0.05, 0.05]], [[2, 20, 2]]])(
  'after waits of %j ms, polling is blind',
  ([waits]) => {
    expect(planAfter(waits)).toBe(BLIND);
  },
);

test.for([2, 20, 300])('after three waits of %i ms, it polls only round their end', (ms) => {
  const { until, resumeAt, resumeUntil } = planAfter([ms, ms, ms]);
  expect(resumeAt).toBeLessThan(ms);
  expect(resumeUntil).toBeGreaterThan(ms);
  expect(until + ms - resumeAt).toBeLessThan(Math.min(ms / 3, 2));
});

test('each kind of work has its own history', () => {
  const forecast = new Forecast();
  planAfter([20, 20, 20], forecast, 1);
  expect(planAfter([], forecast, 2)).toBe(BLIND);
  expect(planAfter([], forecast, 1).resumeAt).toBeGreaterThan(15);
});

test('timers that fire late are set earlier', () => {
  const [punctual, late] = [new Forecast(), new Forecast()];
  for (let i = 0; i < 30; i++) {
    punctual.recordTimer(0.01);
    late.recordTimer(0.5);
  }
  expect(planAfter([20, 20, 20], late).resumeAt).toBeLessThan(
    planAfter([20, 20, 20], punctual).resumeAt - 0.3,
  );
});

test('only short waits that were guessed right many times go without a callback, until guesses may be too long', () => {
  const forecast = new Forecast();
  expect(planAfter(Array(4).fill(2), forecast).trusted).toBe(false);
  expect(planAfter(Array(100).fill(2), forecast).trusted).toBe(true);
  expect(planAfter(Array(100).fill(20)).trusted).toBe(false);
  for (let miss = 0; miss < 3; miss++) forecast.recordWait(2, false);
  expect(forecast.plan(1).trusted).toBe(false);
});
