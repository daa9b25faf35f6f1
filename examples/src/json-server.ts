// The HTTP plumbing that the example servers share.
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Device, GpuError, type StreamPool } from 'gpu-streams';

const MAX_BODY_BYTES = 2 ** 20;
const GRACE_MS = 10_000;
const utf8 = new TextDecoder();

/** A refusal that the client is told about. */
export class HttpError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Answers a request. `signal` aborts if the client leaves. */
export type Route = (request: IncomingMessage, signal: AbortSignal) => object | Promise<object>;

export interface JsonServer {
  url: string;
  /** Takes no more connections, and answers the requests in hand. At the deadline, drops those that are left. */
  shutDown(deadline: AbortSignal): Promise<void>;
}

/** Reads a request's body. The caller checks its fields. */
export async function readJson(request: IncomingMessage): Promise<Record<string, unknown>> {
  const bytes = Number(request.headers['content-length']);
  if (Number.isNaN(bytes)) throw new HttpError(411, 'The request needs a Content-Length');
  if (bytes > MAX_BODY_BYTES) throw new HttpError(413, `The body may have at most ${MAX_BODY_BYTES} bytes`);
  const chunks: Buffer[] = [];
  await once(
    request.on('data', (chunk) => chunks.push(chunk)),
    'end',
  );
  try {
    return JSON.parse(utf8.decode(Buffer.concat(chunks))) ?? {};
  } catch {
    throw new HttpError(400, 'The body is not JSON');
  }
}

/** Serves routes such as `'GET /health'` on the loopback interface. Shutting down closes their pool. */
export async function serveJson(
  routes: Record<string, Route>,
  pool: StreamPool,
  port: number,
): Promise<JsonServer> {
  async function route(request: IncomingMessage, signal: AbortSignal): Promise<object> {
    const answer = routes[`${request.method} ${request.url}`];
    if (!answer) throw new HttpError(404, `The routes are ${Object.keys(routes).join(' and ')}`);
    return answer(request, signal);
  }

  // A client gives up a request by closing its connection, so all the requests on one share a signal.
  const signals = new WeakMap<object, AbortSignal>();
  const server = createServer((request, response) => {
    const reply = (status: number, body: object) => {
      if (!server.listening) response.setHeader('connection', 'close'); // An idle one would hold up the shutdown.
      response.statusCode = status;
      response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
    };
    route(request, signals.get(request.socket) as AbortSignal).then(
      (body) => reply(200, body),
      (error) => {
        if (request.socket.destroyed) return;
        if (error instanceof HttpError) return reply(error.status, { error: error.message });
        if (error instanceof GpuError && error.code === 'OVERFLOW')
          return reply(503, { error: 'The device is too busy' });
        console.error(error);
        reply(500, { error: 'The request failed' });
      },
    );
  });
  server.on('connection', (socket) => {
    const client = new AbortController();
    signals.set(socket, client.signal);
    socket.on('close', () => client.abort());
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async shutDown(deadline) {
      deadline.addEventListener('abort', () => server.closeAllConnections());
      await once(server.close(), 'close');
      await pool.close({ signal: deadline });
    },
  };
}

/** Prints `what` with the server's address, and shuts the server down on Ctrl-C or SIGTERM. Throws if the device faults. */
export async function serveUntilStopped(server: JsonServer, device: Device, what: string): Promise<void> {
  const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  console.log(`${what} on ${device.info.name} at ${server.url}`);
  await Promise.race([stopped, device.lost.then((error) => Promise.reject(error))]);
  console.log('Finishing the requests in hand');
  await server.shutDown(AbortSignal.timeout(GRACE_MS));
}
