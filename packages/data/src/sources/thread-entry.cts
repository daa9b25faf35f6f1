// The file that every pool of threads is given, with the URL of its real module as `workerData`. Piscina would load
// an ES module with `require`, and Node 20 aborts the whole process if a thread is ended during that.

const { workerData } = require('piscina') as { workerData: string };
let loading: Promise<{ default(task: unknown): unknown }> | undefined;

export = async (task: unknown) => {
  loading ??= import(workerData);
  return (await loading).default(task);
};
