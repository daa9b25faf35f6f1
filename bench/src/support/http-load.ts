// A worker whose connections each post one body after another. They use plain sockets, since node:http would be slower than the server.
import { ok } from 'node:assert';
import { connect, type Socket } from 'node:net';
import { parentPort, workerData } from 'node:worker_threads';

/** A message to the worker. It answers with the milliseconds of each request, or with what went wrong. */
export interface LoadTask {
  url: string;
  connections: number;
  textsEach: number;
  seconds: number;
}

const texts: string[] = workerData;
/** The bytes of a vector of 384 floats in base64. */
const VECTOR_BYTES = 2048;
let next = 0;

function requestFor({ host }: URL, count: number): string {
  const input = Array.from({ length: count }, () => texts[next++ % texts.length]);
  const body = JSON.stringify({ model: 'any', input, encoding_format: 'base64' });
  return `POST /v1/embeddings HTTP/1.1\r\nhost: ${host}\r\ncontent-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
}

/** Connections are kept between rounds, since a busy Node accepts only one in each turn of its loop. */
const idle = new Map<string, Socket[]>();

function keepAsking(url: URL, count: number, end: number, times: number[]): Promise<void> {
  const kept = idle.get(url.host) ?? [];
  idle.set(url.host, kept);
  return new Promise((resolve, reject) => {
    const socket = kept.pop() ?? connect({ host: url.hostname, port: Number(url.port), noDelay: true });
    socket.removeAllListeners('data').removeAllListeners('error').on('error', reject);
    let [sentAt, missing] = [0, 0];
    function ask() {
      if (performance.now() > end) return resolve(void kept.push(socket));
      const request = requestFor(url, count);
      sentAt = performance.now();
      socket.write(request);
    }
    socket.on('data', (chunk) => {
      if (missing === 0) {
        const head = chunk.toString('latin1', 0, chunk.indexOf('\r\n\r\n') + 4);
        const length = Number(/content-length: (\d+)/i.exec(head)?.[1]);
        if (!head.startsWith('HTTP/1.1 200') || !(length > count * VECTOR_BYTES))
          return reject(new Error(`${chunk.subarray(0, 400)}`));
        missing = head.length + length;
      }
      missing -= chunk.length;
      ok(missing >= 0);
      if (missing > 0) return;
      times.push(performance.now() - sentAt);
      ask();
    });
    ask();
  });
}

parentPort?.on('message', async ({ url, connections, textsEach, seconds }: LoadTask) => {
  const [end, times] = [performance.now() + 1000 * seconds, []];
  const asking = Array.from({ length: connections }, () => keepAsking(new URL(url), textsEach, end, times));
  parentPort?.postMessage(await Promise.all(asking).then(() => times, String));
});
