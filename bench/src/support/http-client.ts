import { strictEqual } from 'node:assert';
import { once } from 'node:events';
import { Agent, type IncomingMessage, request } from 'node:http';
import { json } from 'node:stream/consumers';

const agent = new Agent({ keepAlive: true });

/** Gets a route over a kept connection. Throws unless the status is 200. */
export async function callJson<Reply>(url: string): Promise<Reply> {
  const sent = request(url, { agent }).end();
  const response: IncomingMessage = (await once(sent, 'response'))[0];
  strictEqual(response.statusCode, 200);
  return (await json(response)) as Reply;
}
