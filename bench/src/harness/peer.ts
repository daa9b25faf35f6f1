import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Round, Samples } from './rounds.js';

const STDERR_KEPT = 2000;

/** The peer, or something that it needs, is not installed. */
export class AbsentError extends Error {}

/**
 * A contestant in another process, which sits idle between requests. A request is a line of words on its
 * standard input: a method, then its arguments. A reply is a line of JSON on its standard output, either
 * `{ "result": ... }`, `{ "error": "why" }` or `{ "absent": "why" }`. The first reply comes unasked and
 * describes the peer. peers/protocol.py is the other end for Python.
 */
export class Peer {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #lines: AsyncIterator<string, undefined>;
  readonly #ended: Promise<Error>;
  readonly #timeoutSeconds: number;

  constructor(command: string, args: readonly string[], timeoutSeconds: number) {
    const child = spawn(command, args);
    let stderr = '';
    child.stderr.setEncoding('utf8').on('data', (text) => {
      stderr = (stderr + text).slice(-STDERR_KEPT);
    });
    child.stdin.on('error', () => {}); // A dead peer is reported by the reply that never comes.
    this.#child = child;
    this.#lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    this.#timeoutSeconds = timeoutSeconds;
    this.#ended = new Promise((resolve) => {
      child.on('error', (error) => resolve(new AbsentError(error.message)));
      child.on('close', (code, signal) =>
        resolve(new Error(`ended with ${signal ?? code}: ${stderr.trim()}`)),
      );
    });
  }

  /** Calls one of the peer's methods. Arguments must not contain white space. */
  call<Result>(method: string, ...args: (string | number)[]): Promise<Result> {
    this.#child.stdin.write(`${[method, ...args].join(' ')}\n`);
    return this.reply();
  }

  /** A contestant whose every round is this call. */
  round<Metric extends string>(method: string, ...args: (string | number)[]): Round<Metric> {
    return () => this.call<Samples<Metric>>(method, ...args);
  }

  /** The next reply. A peer that takes too long over it is killed. */
  async reply<Result>(): Promise<Result> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        this.close();
        reject(new Error(`no answer within ${this.#timeoutSeconds} s`));
      }, this.#timeoutSeconds * 1000);
    });
    try {
      return await Promise.race([this.#read<Result>(), late]);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Ends the process. */
  close(): void {
    this.#child.kill('SIGKILL');
  }

  async #read<Result>(): Promise<Result> {
    const { value } = await this.#lines.next();
    if (value === undefined) throw await this.#ended;
    const reply: { result: Result; error?: string; absent?: string } = JSON.parse(value);
    if (reply.absent !== undefined) throw new AbsentError(reply.absent);
    if (reply.error !== undefined) throw new Error(reply.error);
    return reply.result;
  }
}
