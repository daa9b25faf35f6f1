// A video pipeline: frames arrive at a fixed rate, and four stages upload them, find their edges, add a trail from
// the frame before, and save them. Stale frames are dropped.
//
//   node examples/dist/frame-pipeline.js --out edges photos/*.jpg
import { mkdir } from 'node:fs/promises';
import { program } from 'commander';
import { openDevice } from 'gpu-streams';
import { count, lastValueFrom, tap } from 'rxjs';
import { demoFilm, play } from './frame-pipeline/frames.js';
import { saveEdges } from './frame-pipeline/pipeline.js';
import { wholeNumber } from './whole-number.js';

interface Options {
  out: string;
  fps: number;
  frames: number;
}

async function main(files: string[], { out, fps, frames }: Options): Promise<void> {
  await mkdir(out, { recursive: true });
  await using device = await openDevice();
  await using pool = device.createPool({ streams: 4 });
  let dropped = 0;
  const saved = await lastValueFrom(
    play(files.length > 0 ? files : demoFilm(frames), fps).pipe(
      await saveEdges(pool, out, () => dropped++),
      tap(console.log),
      count(),
    ),
  );
  console.log(`Saved ${saved} frames and dropped ${dropped} on ${device.info.name}`);
}

await program
  .name('frame-pipeline')
  .description('Plays pictures as a film, and saves the edges of as many frames as it can keep up with')
  .argument('[pictures...]', 'the frames, in any format that sharp reads (default: a short demo film)')
  .requiredOption('--out <folder>', 'where to write edges-00000.png and so on')
  .option('--fps <number>', 'frames per second', wholeNumber(1, 1000), 60)
  .option('--frames <number>', 'the length of the demo film', wholeNumber(1, 10_000), 90)
  .action(main)
  .parseAsync()
  .catch((error) => program.error(`error: ${error.message}`));
