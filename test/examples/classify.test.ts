import { execFileSync, spawnSync } from 'node:child_process';
import sharp from 'sharp';
import { expect, onTestFinished, test } from 'vitest';
import { scratch } from '../data/support/files.ts';
import { withModels } from '../models/support.ts';
import { runScript, startScript } from '../support/child.ts';

const script = (name) => new URL(`../../examples/dist/classify-${name}.js`, import.meta.url);
const COLOURS = ['red', 'lime', 'blue', 'cyan', 'magenta', 'yellow'];
const lacksFfmpeg = spawnSync('ffmpeg', ['-version']).status !== 0;
if (lacksFfmpeg && process.env.CI) throw new Error('There is no ffmpeg. Run "npm test".');

await withModels('the examples that classify', 'onnx', ['colours'], ({ info, paths, options }) => {
  const labels = () => scratch().write('labels.txt', `${COLOURS.join('\r\n')}\r\n`);

  test('answer each upload with its top five classes, and a broken one with its cause', async () => {
    const env = { PORT: '0', CPU: options.provider };
    const { child, printed } = startScript(script('server'), {
      device: info.id,
      args: [paths.colours, labels()],
      env,
    });
    onTestFinished(() => void child.kill());
    const [port] = await printed(/(?<=port: )\d+(?= )/);
    const post = async (body) => {
      const response = await fetch(`http://127.0.0.1:${port}`, { method: 'POST', body: await body });
      return [response.status, await response.json()];
    };
    const jpegOf = (background) =>
      sharp({ create: { width: 320, height: 240, channels: 3, background } })
        .jpeg()
        .toBuffer();
    const [broken, ...replies] = await Promise.all(['no picture', ...COLOURS.map(jpegOf)].map(post));
    expect(broken).toEqual([400, { error: expect.stringContaining('it is not a JPEG') }]);
    expect(replies.map(([status, top]) => [status, top.length, top[0].label])).toEqual(
      COLOURS.map((name) => [200, 5, name]),
    );
    for (const [, [first, second]] of replies)
      expect([first.score > 0.9, second.score < 0.1]).toEqual([true, true]);
  });

  test("name a video's frames in order, and account for those dropped", async ({ skip }) => {
    skip(lacksFfmpeg, 'There is no ffmpeg');
    const video = scratch().path('film.mp4');
    const scenes = 'color=red:d=0.6[a];color=blue:d=0.6[b];[a][b]concat';
    execFileSync('ffmpeg', ['-v', 'error', '-filter_complex', scenes, '-c:v', 'mpeg4', video]);
    const run = (file) =>
      runScript(script('video'), {
        device: info.id,
        args: [paths.colours, labels(), file, ...(options.provider ? ['--cpu'] : [])],
      });
    const { status, stdout } = await run(video);
    const frames = Array.from(stdout.matchAll(/Frame (\d+): (\w+)/g), ([, number, label]) => [
      Number(number),
      label,
    ]);
    expect([status, frames.at(0), frames.at(-1)]).toEqual([0, [0, 'red'], [29, 'blue']]);
    expect(frames).toEqual(frames.map(([number]) => [number, number < 15 ? 'red' : 'blue']));
    expect(stdout).toContain(`Classified ${frames.length} frames and dropped ${30 - frames.length}`);
    expect(await run(labels())).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('ffmpeg cannot play'),
    });
  });
});
