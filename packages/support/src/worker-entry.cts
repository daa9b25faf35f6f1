// The file that every thread of a WorkerPool starts with. Piscina would load an ES module with `require`, and Node 20
// aborts the whole process if a thread is ended during that.
const { workerData } = require('piscina') as { workerData: { module: string; flags: Int32Array } };
const { module: main, flags } = workerData;
/** The same as in worker-pool.ts. */
const [IS_IMPORTING, IS_ENDING] = [0, 1];

interface Envelope {
  task: unknown;
  imports: readonly string[];
  port: { postMessage(message: unknown): void } | undefined;
}

const modules = new Map<string, { default(task: unknown, post: (message: unknown) => void): unknown }>();

export = async ({ task, imports, port }: Envelope) => {
  for (const url of [main, ...imports].filter((each) => !modules.has(each))) {
    Atomics.store(flags, IS_IMPORTING, 1);
    try {
      if (Atomics.load(flags, IS_ENDING)) throw new Error('The thread is being ended');
      modules.set(url, await import(url));
    } finally {
      Atomics.store(flags, IS_IMPORTING, 0);
    }
  }
  try {
    return await modules.get(main)?.default(task, (message) => port?.postMessage(message));
  } catch (error) {
    // Cloning an error would drop its fields, and a plain copy keeps them.
    throw (error as Error)?.name === 'GpuError' ? { ...(error as Error) } : error;
  }
};
