// Each stage is a function from the stage before it to its own packets.

import { Queue } from '#support';
import { ItemContext } from '../map.js';
import type { MapWork } from '../options.js';
import type { StreamPool } from '../pool.js';
import { sharesOf } from './ownership.js';
import { ignore, type Packet, type Pass, type Pull } from './pass.js';

export type Stage<In = never, Out = unknown> = (upstream: Pull<In>, pass: Pass) => Pull<Out>;

/** What a `map` stage needs besides its work. */
export interface MapSettings {
  pool: StreamPool;
  priority: number;
  prefetch: number;
}

/** A job whose work has been called. */
interface Started<Out> {
  output: Promise<Packet<Out>>;
}

/**
 * Passes a job's result on as soon as its work returns it, while the job's commands are still queued. The next
 * stage's commands then wait for them on the device, because they use the same buffers.
 */
export function mapStage<In, Out>(
  work: MapWork<In, Out | PromiseLike<Out>>,
  { pool, priority, prefetch }: MapSettings,
): Stage<In, Out> {
  return (upstream, pass) => {
    const start = (input: Packet<In>, index: number) =>
      new Promise<Started<Out>>((onStarted) => {
        let onResult: (result: Packet<Out>) => void;
        const result = new Promise<Packet<Out>>((resolve) => {
          onResult = resolve;
        });
        const job = pool.run(
          async (stream, context) => {
            await undefined; // On an idle pool, this would run before the constants below are set.
            pass.signal.throwIfAborted();
            onStarted(started);
            const value = await work(input.value, stream, new ItemContext(context, index));
            onResult(pass.pack(value, sharesOf(value, input.shares), ended));
            pass.drop(input);
          },
          { priority, signal: pass.signal },
        );
        // An earlier stage's failure comes first, as it may be the cause of this one's.
        const ended = input.ended.then(() => job);
        const started = { output: Promise.race([result, ended.then(() => result)]) };
        started.output.catch(ignore);
        job.catch(() => onStarted(started));
      });

    // The next item is pulled only once the work has been called for the last, so a source may refill one array.
    let taken = 0;
    const startNext = async () => {
      const input = await upstream();
      return input && start(input, taken++);
    };
    const ahead = new Queue<Promise<Started<Out> | undefined>>();
    let last: Promise<Started<Out> | undefined> | undefined;
    const refill = () => {
      while (ahead.length < prefetch) {
        last = last ? last.then((before) => before && startNext()) : startNext();
        last.catch(ignore);
        ahead.push(last);
      }
    };

    return async () => {
      refill();
      const output = await (await ahead.shift())?.output;
      if (output) refill();
      return output;
    };
  };
}

export function filterStage<T>(keep: (value: T, index: number) => unknown): Stage<T, T> {
  return (upstream, pass) => {
    let index = 0;
    return async () => {
      for (let packet = await upstream(); packet; packet = await upstream()) {
        if (await pass.wait(keep(packet.value, index++))) return packet;
        await pass.discard(packet);
      }
      return undefined;
    };
  };
}

/** Groups of `size` items that start every `step` items. With `partial`, the items left at the end are one too. */
export function groupStage<T>(size: number, step: number, partial: boolean): Stage<T, T[]> {
  return (upstream, pass) => {
    const members: Packet<T>[] = [];
    let toSkip = 0;
    let isDrained = false;

    return async () => {
      while (members.length < size && !isDrained) {
        const packet = await upstream();
        if (!packet) isDrained = true;
        else if (toSkip === 0) members.push(packet);
        else await pass.discard(packet).then(() => toSkip--);
      }
      if (members.length < (partial ? 1 : size)) {
        for (const member of members.splice(0)) await pass.discard(member);
        return undefined;
      }
      const group = pass.pack(
        members.map(({ value }) => value),
        members.flatMap(({ shares }) => shares),
        Promise.all(members.map(({ ended }) => ended)),
      );
      for (const member of members.splice(0, step)) pass.drop(member);
      toSkip = Math.max(0, step - size);
      return group;
    };
  };
}
