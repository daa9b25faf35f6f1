import { onTestFinished } from 'vitest';
import { startScript } from '../../support/child.ts';
import { BIN } from '../command.js';

/** Starts `gpu-streams serve` on a free port. It is killed after the test, unless `keep` is set. */
export async function startServer({ info, onCuda }, model, args = [], { keep = false, ...options } = {}) {
  const flags = ['serve', model, '--port', 0, ...(onCuda ? [] : ['--provider', 'cpu']), ...args];
  const { child, printed, result } = startScript(BIN, { device: info.id, args: flags, ...options });
  if (!keep) onTestFinished(() => void child.kill('SIGKILL'));
  const [url] = await printed(/http:\S+(?=\n)/);
  async function post(path, body, more = {}) {
    const text = typeof body === 'string' ? body : JSON.stringify(body);
    const response = await fetch(url + path, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: text,
      ...more,
    });
    return { status: response.status, body: await response.json() };
  }
  /** The value of a metric, or 0 if it has none yet. */
  async function metric(name) {
    const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n');
    return Number(lines.find((line) => line.startsWith(`${name} `))?.split(' ')[1] ?? 0);
  }
  return { child, printed, result, url, post, metric };
}
