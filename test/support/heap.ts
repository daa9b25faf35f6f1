/** The bytes of the JavaScript heap that survive a collection. */
export function heapUsed() {
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}
