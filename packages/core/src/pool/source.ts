import { Readable } from 'node:stream';
import { ReadableStream } from 'node:stream/web';
import { wrongType } from '#support';

/** An opened source of items, whatever its kind. */
export interface Source<Item> {
  next(): IteratorResult<Item, unknown> | PromiseLike<IteratorResult<Item, unknown>>;
  close(): unknown;
}

/**
 * The iterators of Node's and the web's streams put `return` behind a pending `next`, so a stalled stream would
 * never close. These two are closed directly instead.
 */
export function openSource<Item>(items: Iterable<Item> | AsyncIterable<Item>): Source<Item> {
  if (items instanceof ReadableStream) return readWebStream(items);
  const iterator = iteratorOf(items);
  return {
    next: () => iterator.next(),
    close: () => (items instanceof Readable ? items.destroy() : iterator.return?.()),
  };
}

function iteratorOf<Item>(items: Iterable<Item> | AsyncIterable<Item>): Iterator<Item> | AsyncIterator<Item> {
  const candidate: Partial<Iterable<Item> & AsyncIterable<Item>> | undefined = items;
  const open: (() => Iterator<Item> | AsyncIterator<Item>) | undefined =
    candidate?.[Symbol.asyncIterator] ?? candidate?.[Symbol.iterator];
  if (typeof open !== 'function') {
    throw wrongType('items', 'an iterable or an async iterable', items);
  }
  return open.call(items);
}

function readWebStream<Item>(stream: ReadableStream<Item>): Source<Item> {
  const reader = stream.getReader();
  const unlock = () => reader.releaseLock();
  return {
    async next() {
      try {
        const step = await reader.read();
        if (!step.done) return step;
        unlock();
        return { done: true, value: undefined };
      } catch (error) {
        unlock();
        throw error;
      }
    },
    close: () => reader.cancel().finally(unlock),
  };
}
