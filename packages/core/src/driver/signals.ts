const TAKEN_BY_LLVM: NodeJS.Signals[] = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR2'];

/**
 * While an OpenCL driver starts, LLVM may overwrite signal handlers, and the addon then puts back those from
 * before. That would lose a handler which the application installed in between, so this installs it again.
 */
export async function keepingSignalListeners<T>(startDriver: () => Promise<T>): Promise<T> {
  const unheard = TAKEN_BY_LLVM.filter((signal) => process.listenerCount(signal) === 0);
  try {
    return await startDriver();
  } finally {
    for (const signal of unheard) {
      const listeners = process.rawListeners(signal) as NodeJS.SignalsListener[];
      for (const listener of listeners) process.off(signal, listener);
      for (const listener of listeners) process.on(signal, listener);
    }
  }
}
