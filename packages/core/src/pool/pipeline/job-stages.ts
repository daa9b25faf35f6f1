// The stages that run a pool job for each item.
import { giveBack, Queue } from '#support';
import { SignalOf } from '../job.js';
import type { JobContext, MapOptions, MapWork } from '../options.js';
import type { StreamPool } from '../pool.js';
import { sharesOf } from './ownership.js';
import { ignore, NO_WORK, type Packet, type Pull, type Stage } from './pass.js';

/** What such a stage needs besides its work. */
export interface MapSettings {
  pool: StreamPool;
  priority: number;
  prefetch: number;
}

/** What a job is told of its item. */
class ItemContext extends SignalOf {
  readonly index: number;

  constructor(job: JobContext, index: number) {
    super(job);
    this.index = index;
  }
}

/**
 * A pipeline's `map`. It passes a job's result on as soon as its work returns it, while the job's commands are still
 * queued. The next stage's commands then wait for them on the device, because they use the same buffers.
 */
export function mapStage<In, Out>(
  work: MapWork<In, Out | PromiseLike<Out>>,
  { pool, priority, prefetch }: MapSettings,
): Stage<In, Out> {
  return (upstream, pass) =>
    runAhead(upstream, prefetch, true, (input, index, onStarted) => {
      let onResult: (result: Packet<Out>) => void;
      const result = new Promise<Packet<Out>>((resolve) => {
        onResult = resolve;
      });
      const job = pool.run(
        async (stream, context) => {
          await undefined; // On an idle pool, this would run before `ended` is set.
          pass.signal.throwIfAborted();
          onStarted();
          const value = await work(input.value, stream, new ItemContext(context, index));
          onResult(pass.pack(value, sharesOf(value, input.shares), ended));
          pass.drop(input);
        },
        { priority, signal: pass.signal },
      );
      // An earlier stage's failure comes first, as it may be the cause of this one's.
      const ended = input.ended.then(() => job);
      job.catch(ignore);
      return Promise.race([result, ended.then(() => result)]);
    });
}

/** All of `pool.map`. It passes a job's result on once the job has ended, and leaves its buffers to the consumer. */
export function poolMapStage<In, Out>(
  work: MapWork<In, Out | PromiseLike<Out>>,
  { pool, priority, prefetch }: MapSettings,
  { ordered = true, onDrop, onDiscard }: MapOptions<In, Out>,
): Stage<In, Out> {
  return (upstream, pass) =>
    runAhead(upstream, prefetch, ordered, (input, index, onStarted) => {
      pass.drop(input);
      let hasStarted = false;
      const job = pool.run(
        (stream, context) => {
          hasStarted = true;
          onStarted();
          return work(input.value, stream, new ItemContext(context, index)) as Out;
        },
        { priority, signal: pass.signal, onDiscard },
      );
      return job.then(
        (value) => pass.pack<Out>(value, [], NO_WORK, onDiscard),
        (error) => {
          if (!hasStarted) giveBack(onDrop, input.value);
          throw error;
        },
      );
    });
}

/**
 * Keeps up to `prefetch` jobs ahead of the next stage, until one fails. `start` calls `onStarted` as the job's work is
 * called. Only then is the next item pulled, so a source may refill one array.
 */
function runAhead<In, Out>(
  upstream: Pull<In>,
  prefetch: number,
  ordered: boolean,
  start: (input: Packet<In>, index: number, onStarted: () => void) => Promise<Packet<Out>>,
): Pull<Out> {
  /** In the order in which they are passed on. */
  const outputs = new Queue<ReturnType<Pull<Out>>>();
  let [taken, passed] = [0, 0];
  let [isPulling, isOver] = [false, false];
  /** The source's end or error, which comes after all the outputs. */
  let end: { error?: unknown } | undefined;
  let wake = ignore;

  const add = (output: Promise<Packet<Out>>) => {
    outputs.push(output);
    wake();
  };
  /** Gives a promise unless the work has been called already. */
  function startJob(input: Packet<In>): Promise<void> | undefined {
    let hasStarted = false;
    let resume = ignore;
    const onStarted = () => {
      hasStarted = true;
      resume();
    };
    const output = start(input, taken++, onStarted);
    const onSettled = ordered ? ignore : () => add(output);
    if (ordered) add(output);
    output.then(onSettled, () => {
      isOver = true;
      onStarted();
      onSettled();
    });
    if (hasStarted) return undefined;
    return new Promise((resolve) => {
      resume = resolve;
    });
  }
  async function refill(): Promise<void> {
    isPulling = true;
    try {
      while (!isOver && taken - passed < prefetch) {
        const input = await upstream();
        const starting = input && startJob(input);
        if (starting) await starting;
        if (!input) [isOver, end] = [true, {}];
      }
    } catch (error) {
      [isOver, end] = [true, { error }];
    }
    isPulling = false;
    wake();
  }

  return async () => {
    if (taken === 0 && !isPulling) void refill();
    while (outputs.length === 0) {
      if (end && passed === taken) return 'error' in end ? Promise.reject(end.error) : undefined;
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    }
    const output = await outputs.shift();
    passed++;
    if (!isPulling) void refill();
    return output;
  };
}
