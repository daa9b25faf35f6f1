import { pace } from '#support';

/**
 * Shuffles a stream of items with room for `size` of them: once that is full, each new item takes the place of a
 * random one, which goes out. Padding, which is undefined, stays last. Saved states rely on this order.
 */
export async function* shuffleThrough<T>(
  items: AsyncIterable<T | undefined>,
  size: number,
  random: () => number,
): AsyncGenerator<T | undefined, undefined> {
  const held: T[] = [];
  const takeAny = () => {
    const slot = Math.floor(random() * held.length);
    const item = held[slot];
    held[slot] = held.at(-1) as T;
    held.pop();
    return item;
  };
  let padding = 0;
  for await (const item of items) {
    if (item === undefined) padding++;
    else if (held.push(item) === size) yield takeAny();
  }
  while (held.length > 0) {
    await pace();
    yield takeAny();
  }
  for (; padding > 0; padding--) yield undefined;
}
