// Fastify giving every request the same answer, of the size of one vector's.
import Fastify from 'fastify';

const data = [{ object: 'embedding', index: 0, embedding: Buffer.alloc(4 * 384).toString('base64') }];
const usage = { prompt_tokens: 48, total_tokens: 48 };
const answer = JSON.stringify({
  object: 'list',
  model: 'sentence-transformers/all-MiniLM-L6-v2',
  usage,
  data,
});

const app = Fastify();
app.get('/health', () => ({ status: 'ok' }));
app.post('/v1/embeddings', (_, reply) => void reply.type('application/json').send(answer));
console.log(await app.listen({ host: '127.0.0.1', port: 0 }));
