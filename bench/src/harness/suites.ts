import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdir } from 'node:fs/promises';
import { basename } from 'node:path';
import type { Settings, Suite } from './bench.js';
import type { Entry } from './results.js';

const FOLDER = new URL('../suites/', import.meta.url);

/** A suite, ready to be run in a process of its own. */
export interface FoundSuite {
  name: string;
  url: string;
  title: string;
  timeoutSeconds: number;
}

/** The modules of suites/ that have a default export. One that will not load is kept, to fail when it is run. */
export async function findSuites(): Promise<FoundSuite[]> {
  const found: FoundSuite[] = [];
  for (const file of (await readdir(FOLDER)).filter((name) => name.endsWith('.js')).sort()) {
    const name = basename(file, '.js');
    const url = new URL(file, FOLDER).href;
    const suite: Omit<Suite, 'run'> | undefined = await import(url).then(
      (module) => module.default,
      () => ({ title: name }),
    );
    if (suite) found.push({ name, url, title: suite.title, timeoutSeconds: suite.timeoutSeconds ?? 120 });
  }
  return found;
}

/** Runs a suite in a process group of its own, and leaves none of that group behind, however the suite ends. */
export async function runSuite(
  { url, timeoutSeconds }: FoundSuite,
  settings: Settings,
  report: (entry: Entry) => void,
): Promise<void> {
  const redirect = new URL('./other-package.js', import.meta.url);
  redirect.searchParams.set('folder', settings.package ?? '');
  const child = fork(new URL('./suite-process.js', import.meta.url), [url, JSON.stringify(settings)], {
    detached: true,
    execArgv: [...process.execArgv, '--expose-gc', ...(settings.package ? [`--import=${redirect}`] : [])],
  });
  const killGroup = () => {
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // The group has already ended.
    }
  };
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    killGroup();
  }, timeoutSeconds * 1000);
  process.once('exit', killGroup);
  child.once('exit', killGroup).on('message', (entry) => report(entry as Entry));

  const [code, signal] = await once(child, 'close');
  clearTimeout(timer);
  process.off('exit', killGroup);
  if (timedOut) report({ kind: 'failed', text: `stopped after ${timeoutSeconds} s` });
  else if (code !== 0) report({ kind: 'failed', text: `the suite's process ended with ${signal ?? code}` });
}
