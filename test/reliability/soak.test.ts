import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices';
import { countFrom, fixture, MiB, reportOf } from './support';

const COMMANDS = countFrom('GPU_STREAMS_TEST_COMMANDS', 100_000);
const timeoutMs = 60_000 + COMMANDS / 10;

onEachDevice('soak', ({ info }) => {
  test(`${COMMANDS} commands leave memory, handles and threads flat`, { timeout: timeoutMs + 5000 }, async ({
    annotate,
  }) => {
    const { warm, end } = await reportOf(fixture('soak'), { device: info.id, args: [COMMANDS], timeoutMs });
    await annotate(JSON.stringify({ warm, end }));
    const { liveBytes, liveStreams, liveEvents } = warm;
    expect(end).toMatchObject({ liveBytes, liveStreams, liveEvents, pendingCommands: 0 });
    // The timer thread starts on first use, which may come late.
    const slack = { heapUsed: MiB, rss: 48 * MiB, cachedBytes: MiB, stagingBytes: MiB, files: 0, threads: 1 };
    for (const [name, allowed] of Object.entries(slack)) {
      expect(end[name] - warm[name], `growth of ${name}`).toBeLessThanOrEqual(allowed);
    }
  });
});
