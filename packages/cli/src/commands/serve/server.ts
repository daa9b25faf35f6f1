// What all routes share: who may call, the bounds, the errors and the metrics.

import { createHash, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import { GpuError } from 'gpu-streams';
import type { Classifier, Embedder, Reranker } from 'gpu-streams/tasks';
import { onAbort, pace } from '#support';
import { createMetrics } from './metrics.js';
import type { ServeOptions } from './options.js';
import { addRoutes, type Queue, refusal } from './routes.js';

export interface ServerSettings extends Omit<ServeOptions, 'host' | 'port' | 'drain'> {
  /** Whether only requests to a loopback name are taken, so that no web page can reach it by rebinding its own name. */
  checksHost?: boolean;
}

export const isLoopback = (host: string): boolean =>
  /^(localhost|(::ffff:)?127(\.\d+){3}|\[?::1\]?)$/i.test(host);

const hashOf = (text: string) => createHash('sha256').update(text).digest();

export async function createServer(
  task: Embedder | Reranker | Classifier,
  settings: ServerSettings,
): Promise<FastifyInstance> {
  const { apiKey, checksHost, maxBody, maxInputs, maxQueue } = settings;
  const ajv = { customOptions: { coerceTypes: false, allowUnionTypes: true } };
  const app = Fastify({ bodyLimit: maxBody, requestTimeout: 60_000, ajv });
  const held = { texts: 0, bytes: 0 };
  const metrics = createMetrics(held);
  const key = apiKey && hashOf(`Bearer ${apiKey}`);

  // A client gives up a request by closing its connection, so all the requests on one share a signal.
  const signals = new WeakMap<Socket, AbortSignal>();
  function signalOf(socket: Socket): AbortSignal {
    if (!signals.has(socket)) {
      const client = new AbortController();
      // While one wait lasts, the others share its listener, and no request pays to add and remove one.
      onAbort(client.signal, () => {});
      signals.set(socket, client.signal);
      if (socket.destroyed) client.abort();
      socket.once('close', () => client.abort());
    }
    return signals.get(socket) as AbortSignal;
  }

  const queue: Queue = async (request, texts, truncate, work) => {
    if (texts.length === 0 || texts.length > maxInputs)
      throw refusal(400, `A request takes from 1 to ${maxInputs} inputs`);
    const bytes = texts.reduce((sum: number, { length }) => sum + length, 0);
    // An idle server takes any request. A text counts for at most a kibibyte on average, which bounds the memory.
    if (
      held.texts > 0 &&
      (held.texts + texts.length > maxQueue || held.bytes + bytes > Math.max(1024 * maxQueue, maxBody))
    )
      throw refusal(429, 'The queue is full');
    held.texts += texts.length;
    held.bytes += bytes;
    const usage = { tokens: 0, truncated: 0 };
    const onTokens = ({ tokens, truncated }: typeof usage) => {
      usage.tokens += tokens;
      usage.truncated += truncated;
    };
    try {
      const result = await work({
        signal: signalOf(request.socket),
        truncate: truncate ?? settings.truncate ?? false,
        onTokens,
      });
      // The replies of one batch would otherwise all be written in one turn of the event loop.
      for (let turn = pace(); turn && texts.length > 1; turn = pace()) await turn;
      metrics.answered(texts.length, usage);
      return [result, usage.tokens];
    } finally {
      held.texts -= texts.length;
      held.bytes -= bytes;
    }
  };

  // Clients open connections ahead of need. Node does not count those as idle, so they would hold up the closing.
  const sockets = new Set<Socket>();
  app.server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  app.addHook('preClose', (done) => {
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
    done();
  });

  app.addHook('onRequest', (request, _, done) => {
    if (checksHost && !isLoopback(request.hostname))
      return done(refusal(403, 'The server answers only to a loopback address'));
    const isOpen = !key || request.routeOptions.url === '/health';
    done(
      isOpen || timingSafeEqual(key, hashOf(request.headers.authorization ?? ''))
        ? undefined
        : refusal(401, 'The API key is missing or wrong'),
    );
  });
  app.addHook('onResponse', (request, reply, done) => {
    metrics.ended(request.routeOptions.url ?? 'other', reply.statusCode, reply.elapsedTime / 1000);
    // A connection that became idle after the closing began would hold it up.
    if (!app.server.listening) app.server.closeIdleConnections();
    done();
  });
  app.setNotFoundHandler(() => Promise.reject(refusal(404, 'There is no such route')));
  app.setErrorHandler((error: FastifyError, request, reply) => {
    const isBadInput =
      error instanceof RangeError ||
      error instanceof TypeError ||
      (error instanceof GpuError && error.code === 'BAD_DATA');
    const status = error.statusCode ?? (isBadInput ? 400 : 500);
    // The library's errors never quote a text.
    if (status === 500 && !request.socket.destroyed) console.error(`gpu-streams: ${error.message}`);
    const type =
      status === 429 ? 'rate_limit_error' : status < 500 ? 'invalid_request_error' : 'server_error';
    const isOpenAi = request.url.startsWith('/v1/');
    if (status === 429) reply.header('retry-after', 1);
    const { message } = error;
    reply
      .status(status)
      .send(
        isOpenAi
          ? { error: { message, type, param: null, code: null } }
          : { error: message, error_type: type },
      );
  });

  app.get('/health', () => ({ status: 'ok' }));
  app.get('/metrics', async (_, reply) =>
    reply.type(metrics.registry.contentType).send(await metrics.registry.metrics()),
  );
  await addRoutes(app, task, queue, settings);
  return app;
}
