import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** Just under a test's own limit, so that a child that hangs is killed and its output shown. */
const DEFAULT_TIMEOUT_MS = 170_000;

export interface ScriptOptions {
  args?: (string | number)[];
  /** The device that `openDevice()` gives in the child. */
  device?: string;
  /** Added to this process's environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  /** Options for Node itself, such as `--expose-gc`. */
  nodeArgs?: string[];
  cwd?: string;
  /** A child that runs for longer is killed, and its result rejects with what it printed. */
  timeoutMs?: number;
}

export interface ScriptResult {
  /** Null if a signal ended the child. */
  status: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

/** Starts a script under this Node, for tests that signal the child or talk to it while it runs. */
export function startScript(script: string | URL, options: ScriptOptions = {}) {
  const { args = [], device, env, nodeArgs = [], cwd, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const argv = [...nodeArgs, script instanceof URL ? fileURLToPath(script) : script, ...args.map(String)];
  const child = spawn(process.execPath, argv, {
    cwd,
    // Node takes 60 ms to read extra certificates, and few children download anything.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: '', ...(device && { GPU_STREAMS_DEVICE: device }), ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  const failure = (what) => new Error(`node ${argv.join(' ')} ${what}\n${output.stdout}${output.stderr}`);

  const result = new Promise<ScriptResult>((resolve, reject) => {
    const limit = setTimeout(() => {
      child.kill('SIGKILL');
      reject(failure(`was still running after ${timeoutMs} ms`));
    }, timeoutMs);
    child.on('error', reject).on('close', (status, signal) => {
      clearTimeout(limit);
      resolve({ status, signal, ...output });
    });
  });

  /** Resolves with the match once stdout has one, and rejects if the child ends first. */
  function printed(pattern: RegExp) {
    return new Promise<RegExpMatchArray>((resolve, reject) => {
      const check = () => {
        const match = output.stdout.match(pattern);
        if (!match) return;
        child.stdout.off('data', check);
        resolve(match);
      };
      child.stdout.on('data', check);
      check();
      result.then(() => reject(failure(`ended without printing ${pattern}`)), reject);
    });
  }

  return { child, result, printed };
}

/** Runs a script under this Node to its end, with empty input. */
export function runScript(script: string | URL, options: ScriptOptions = {}) {
  const { child, result } = startScript(script, options);
  child.stdin.end();
  return result;
}
