// The addon's calls that make streams and ask about them. Work for a stream goes through the encoder instead.

import type { NativeStreamInfo } from '#native';
import { native, onConnect, sleepOn } from './addon.js';
import type { Connection } from './connection.js';
import { type Encoder, encoder } from './encoder.js';

export type { NativeStreamInfo };

/** What a native stream is made with. */
export interface StreamKind {
  priority: number;
  nonBlocking: boolean;
}

let polled: Float64Array;

onConnect((shared) => {
  polled = new Float64Array(shared.polled);
});

/** May wait for the driver. */
export function createStreamNow({ id }: Connection, { priority, nonBlocking }: StreamKind): number {
  return native.createStream(id, priority, nonBlocking);
}

export function createStreams(connection: Connection, kind: StreamKind, count: number): Promise<number[]> {
  return connection.guard(native.createStreams(connection.id, kind.priority, kind.nonBlocking, count));
}

export function adoptStream(connection: Connection, handle: bigint, owning: boolean): number {
  return connection.call(() => native.wrapStream(connection.id, handle, owning));
}

export function describeStream(stream: number): NativeStreamInfo {
  return native.streamInfo(stream);
}

/** Inside the gate. Unlike a poll, this sees what other libraries have queued. */
export function isStreamIdle(connection: Connection, stream: number): boolean {
  return connection.call(() => native.streamIdle(stream));
}

/** Gives the stream the graphs that the submission thread folds its launches into. */
export function prepareBatching(connection: Connection, stream: number): Promise<void> {
  return connection.guard(native.prepareBatching(stream));
}

/** Whether a prepared stream's launches are folded. */
export function setBatching(stream: number, batches: boolean): void {
  native.setBatching(stream, batches);
}

/** The last ticket that the stream has reached. This never waits for the driver. */
export function pollStream(stream: number): number {
  return native.poll(stream);
}

/** The last ticket that had gone to the driver, on the stream last polled. */
export function lastIssued(): number {
  return polled[0] as number;
}

/** Inside the gate, for a ticket that has gone to the driver. On CUDA this occupies the stream `side` until then. */
export function wakeWhenReached(stream: number, ticket: number, side: number, sleeper: () => void): void {
  sleepOn(sleeper, (token) => native.wakeWhenReached(stream, ticket, side, token));
}

export function wakeWhenIssued(stream: number, ticket: number, sleeper: () => void): void {
  sleepOn(sleeper, (token) => native.wakeWhenIssued(stream, ticket, token));
}

/** Inside the gate. Turns what `encode` describes into a graph of the driver's, using an idle stream. */
export function captureGraph(stream: number, encode: (encoder: Encoder) => void): number {
  encode(encoder);
  return native.captureGraph(stream, encoder.take());
}

export function instantiateGraph(connection: Connection, graph: number): Promise<void> {
  return connection.guard(native.instantiateGraph(graph));
}

/** A timer that is finer than the event loop's millisecond, and does not keep the process alive. */
export function wakeAfter(milliseconds: number, sleeper: () => void): void {
  sleepOn(sleeper, (token) => native.wakeAfter(Math.ceil(milliseconds * 1000), token));
}
