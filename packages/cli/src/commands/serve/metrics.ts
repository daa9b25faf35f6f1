import type { TokenUsage } from 'gpu-streams/tasks';
import { Counter, collectDefaultMetrics, exponentialBuckets, Gauge, Histogram, Registry } from 'prom-client';

export interface Metrics {
  registry: Registry;
  answered(inputs: number, usage: TokenUsage): void;
  ended(route: string, status: number, seconds: number): void;
}

/** `held.texts` is read at each scrape. */
export function createMetrics(held: { texts: number }): Metrics {
  const registry = new Registry();
  const about = (name: string, help: string) => ({
    name: `gpu_streams_${name}`,
    help,
    registers: [registry],
  });
  const inputs = new Counter(about('inputs_total', 'Texts that were answered'));
  const tokens = new Counter(about('tokens_total', 'Their tokens'));
  const truncated = new Counter(about('truncated_total', 'Texts that were cut'));
  const queued = new Gauge({
    ...about('queued_inputs', 'Texts in hand'),
    collect: (): void => queued.set(held.texts),
  });
  const requests = new Histogram({
    ...about('request_duration_seconds', 'Requests, by route and status'),
    labelNames: ['route', 'status'],
    buckets: exponentialBuckets(0.001, 3, 9),
  });
  collectDefaultMetrics({ register: registry });
  return {
    registry,
    answered(count, usage) {
      inputs.inc(count);
      tokens.inc(usage.tokens);
      if (usage.truncated > 0) truncated.inc(usage.truncated);
    },
    ended: (route, status, seconds) => requests.observe({ route, status }, seconds),
  };
}
