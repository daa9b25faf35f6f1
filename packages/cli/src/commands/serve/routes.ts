// OpenAI's routes for an embedder, and those of text-embeddings-inference for a reranker and a classifier.

import { Readable } from 'node:stream';
import type { FastifyError, FastifyInstance, FastifyRequest } from 'fastify';
import { Classifier, Embedder, type EmbedInput, type Reranker, type TextOptions } from 'gpu-streams/tasks';
import { pace } from '#support';
import type { ModelOptions } from '../../arguments.js';

/** Runs a request's work within the server's bounds, and gives its result with the number of its tokens. */
export type Queue = <T>(
  request: FastifyRequest,
  inputs: readonly { length: number }[],
  truncate: boolean | null | undefined,
  work: (options: TextOptions) => Promise<T>,
) => Promise<[result: T, tokens: number]>;

export const refusal = (statusCode: number, message: string): FastifyError =>
  Object.assign(new Error(message), { statusCode, code: 'REFUSED' });

/** A reply with more vectors is written in parts, so that it does not hold the event loop. */
const VECTORS_AT_ONCE = { float: 8, base64: 256 };

const optional = (type: string, more = {}) => ({ type: [type, 'null'], ...more });
const bodyOf = (required: string[], properties: object) => ({
  schema: {
    body: { type: 'object', required, properties: { truncate: optional('boolean'), ...properties } },
  },
});
/** Options of text-embeddings-inference that would change the result, and that are not implemented. */
const PLAIN = {
  raw_scores: { enum: [false, null] },
  truncation_direction: { enum: ['Right', 'right', null] },
};

export async function addRoutes(
  app: FastifyInstance,
  task: Embedder | Reranker | Classifier,
  queue: Queue,
  options: ModelOptions,
): Promise<void> {
  const model = {
    id: task.name,
    object: 'model',
    created: Math.floor(Date.now() / 1000),
    owned_by: 'gpu-streams',
  };
  app.get('/v1/models', () => ({ object: 'list', data: [model] }));
  app.get<{ Params: { '*': string } }>('/v1/models/*', async ({ params }) =>
    params['*'] === model.id ? model : Promise.reject(refusal(404, 'There is no such model')),
  );
  if (task instanceof Embedder) await addEmbeddings(app, task, queue, options);
  else if (task instanceof Classifier) addPredict(app, task, queue);
  else addRerank(app, task, queue);
}

async function addEmbeddings(
  app: FastifyInstance,
  embedder: Embedder,
  queue: Queue,
  { prompt, promptName }: ModelOptions,
): Promise<void> {
  // This refuses a bad prompt before any client meets it.
  await embedder.embed([], { prompt, promptName });
  // A reply is all ASCII, so that it can be written without being encoded.
  const name = JSON.stringify(embedder.name).replace(
    /[^ -~]/g,
    (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  type Body = {
    input: string | unknown[];
    encoding_format?: 'float' | 'base64' | null;
    dimensions?: number | null;
    truncate?: boolean | null;
  };
  const schema = bodyOf(['input'], {
    input: { type: ['string', 'array'] },
    encoding_format: { enum: ['float', 'base64', null] },
    dimensions: optional('integer', { minimum: 1, maximum: embedder.dimensions }),
  });
  app.post<{ Body: Body }>('/v1/embeddings', schema, async (request, reply) => {
    const { input, dimensions, truncate } = request.body;
    const format = request.body.encoding_format ?? 'float';
    const inputs = (
      typeof input === 'string' || typeof input[0] === 'number' ? [input] : input
    ) as EmbedInput[];
    if (
      !inputs.every(
        (each) =>
          (typeof each === 'string' || (Array.isArray(each) && each.every(Number.isInteger))) &&
          each.length > 0,
      )
    )
      throw refusal(400, 'Each input must be a text or a list of token ids, and not empty');
    const [vectors, tokens] = await queue(request, inputs, truncate, (call) =>
      embedder.embed(inputs, { prompt, promptName, ...call }),
    );

    const entryOf = (whole: Float32Array, index: number) => {
      const vector = dimensions ? shortened(whole, dimensions, embedder.normalizes) : whole;
      const text =
        format === 'float'
          ? `[${vector.join()}]`
          : `"${Buffer.from(vector.buffer, vector.byteOffset, vector.byteLength).toString('base64')}"`;
      return `${index > 0 ? ',' : ''}{"object":"embedding","index":${index},"embedding":${text}}`;
    };
    const head = `{"object":"list","model":${name},"usage":{"prompt_tokens":${tokens},"total_tokens":${tokens}},"data":[`;
    const step = VECTORS_AT_ONCE[format];
    reply.type('application/json');
    return vectors.length <= step
      ? Buffer.from([head, ...vectors.map(entryOf), ']}'].join(''), 'latin1')
      : Readable.from(inParts(head, vectors, step, entryOf));
  });
}

async function* inParts(
  head: string,
  vectors: Float32Array[],
  step: number,
  entryOf: (vector: Float32Array, index: number) => string,
): AsyncGenerator<string> {
  yield head;
  for (let first = 0; first < vectors.length; first += step) {
    yield vectors
      .slice(first, first + step)
      .map((vector, at) => entryOf(vector, first + at))
      .join('');
    await pace();
  }
  yield ']}';
}

/** The first values of a vector. If the model's vectors have length 1, so has this. */
function shortened(vector: Float32Array, dimensions: number, normalizes: boolean): Float32Array {
  const start = vector.subarray(0, dimensions);
  const length = normalizes ? Math.hypot(...start) || 1 : 1;
  return start.map((value) => value / length);
}

function addRerank(app: FastifyInstance, reranker: Reranker, queue: Queue): void {
  type Body = { query: string; texts: string[]; return_text?: boolean | null; truncate?: boolean | null };
  const schema = bodyOf(['query', 'texts'], {
    query: { type: 'string' },
    texts: { type: 'array', items: { type: 'string' } },
    return_text: optional('boolean'),
    ...PLAIN,
  });
  app.post<{ Body: Body }>('/rerank', schema, async (request) => {
    const { query, texts, return_text: withText, truncate } = request.body;
    const [ranked] = await queue(request, texts, truncate, (call) => reranker.rank(query, texts, call));
    return withText ? ranked.map((each) => ({ ...each, text: texts[each.index] })) : ranked;
  });
}

function addPredict(app: FastifyInstance, classifier: Classifier, queue: Queue): void {
  if (classifier.takes === 'pictures')
    throw new Error('The model takes pictures, and serve takes only texts');
  type Body = { inputs: string | unknown[]; truncate?: boolean | null };
  app.post<{ Body: Body }>(
    '/predict',
    bodyOf(['inputs'], { inputs: { type: ['string', 'array'] }, ...PLAIN }),
    async (request) => {
      const { inputs, truncate } = request.body;
      const isBatch = Array.isArray(inputs) && typeof inputs[0] !== 'string';
      const rows = isBatch ? inputs : [[inputs].flat()];
      if (!rows.every((row) => Array.isArray(row) && row.length === 1 && typeof row[0] === 'string'))
        throw refusal(
          400,
          'The inputs must be a text, or a batch such as [["a"], ["b"]]. A list of two texts is a pair, which is not implemented',
        );
      const texts = rows.flat() as string[];
      const [labels] = await queue(request, texts, truncate, (call) =>
        classifier.classify(texts, { ...call, topK: Math.min(classifier.labels.length, 1024) }),
      );
      return isBatch ? labels : labels[0];
    },
  );
}
