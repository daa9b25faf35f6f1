// Each stage is a function from the stage before it to its own packets.
import type { Packet, Stage } from './pass.js';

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
