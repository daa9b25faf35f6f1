import { expect, onTestFinished, test } from 'vitest';
import { startScript } from '../support/child.ts';
import { cuda } from '../support/devices.ts';
import { folderOf, jpeg, lackOfNvjpeg, useOneCache } from './support/pictures.ts';

useOneCache();

// The card runs the processes in turn, so the work of a call to nvJPEG goes on long after the call.
test('processes that share a card finish their epochs, with the same pixels', async ({ skip }) => {
  skip(Boolean(lackOfNvjpeg), lackOfNvjpeg);
  const files = [100, 200, 150, 260, 340].map((side, i) => [`${i}.jpg`, jpeg(i, side + 7, side)]);
  const options = { args: [await folderOf(Object.fromEntries(files)), 100], device: cuda.id };
  const script = new URL('./support/many-epochs.js', import.meta.url);
  const processes = Array.from({ length: 4 }, () => startScript(script, options));
  for (const { child } of processes) onTestFinished(() => void child.kill('SIGKILL'));

  await Promise.all(processes.map(({ printed }) => printed(/ready/)));
  for (const { child } of processes) child.stdin.end();
  const [first, ...others] = await Promise.all(processes.map(({ result }) => result));

  expect(first).toMatchObject({ status: 0, stdout: expect.stringMatching(/^ready\n\["\w{40}"\]\n$/) });
  expect(others).toEqual([first, first, first]);
});
