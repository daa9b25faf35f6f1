import { isObject, wrongType } from './checks.js';

export type AnyIterable<T> = Iterable<T> | AsyncIterable<T>;

/** An opened iterable or stream. */
export interface ItemSource<Item> {
  next(): IteratorResult<Item, unknown> | PromiseLike<IteratorResult<Item, unknown>>;
  close(): unknown;
}

export function isIterable(value: unknown): value is AnyIterable<unknown> {
  return isObject(value) && (Symbol.asyncIterator in value || Symbol.iterator in value);
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return isObject(value) && typeof value.then === 'function';
}

// These go by their methods, so that the streams of other libraries and realms count too.
export function isNodeStream(source: unknown): source is { destroy(): void } {
  return isObject(source) && typeof source.pipe === 'function' && typeof source.destroy === 'function';
}

export function isWebStream(source: unknown): source is ReadableStream {
  return isObject(source) && typeof source.getReader === 'function';
}

/**
 * The iterators of Node's and the web's streams put `return` behind a pending `next`, so a stalled stream would
 * never close. These two are closed directly instead.
 */
export function openSource<Item>(items: AnyIterable<Item>): ItemSource<Item> {
  if (isWebStream(items)) return readWebStream(items);
  const candidate: Partial<Iterable<Item> & AsyncIterable<Item>> | undefined = items;
  const open: (() => Iterator<Item> | AsyncIterator<Item>) | undefined =
    candidate?.[Symbol.asyncIterator] ?? candidate?.[Symbol.iterator];
  if (typeof open !== 'function') throw wrongType('items', 'an iterable or an async iterable', items);
  const iterator = open.call(items);
  return {
    next: () => iterator.next(),
    close: () => (isNodeStream(items) ? items.destroy() : iterator.return?.()),
  };
}

function readWebStream<Item>(stream: ReadableStream<Item>): ItemSource<Item> {
  const reader = stream.getReader();
  const unlock = () => reader.releaseLock();
  return {
    async next() {
      const step = await reader.read().catch((error) => {
        unlock();
        throw error;
      });
      if (step.done) unlock();
      return step as IteratorResult<Item>;
    },
    close: () => reader.cancel().finally(unlock),
  };
}
