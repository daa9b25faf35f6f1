/** Like `Promise.all`, but a failure waits for the others, which may still be using memory. */
export async function finishAll<T>(work: readonly PromiseLike<T>[]): Promise<T[]> {
  return (await Promise.allSettled(work)).map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
}

/** Maps the values of a record side by side, with {@link finishAll}. */
export async function mapValuesAsync<T, U>(
  record: Readonly<Record<string, T>>,
  change: (value: T, name: string) => Promise<U>,
): Promise<Record<string, U>> {
  return Object.fromEntries(
    await finishAll(
      Object.entries(record).map(async ([name, value]) => [name, await change(value, name)] as const),
    ),
  );
}
