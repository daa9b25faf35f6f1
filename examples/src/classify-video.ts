// Plays a video through ffmpeg at its own rate, and prints the top class of each frame that an ImageNet model has time
// for. A frame that is overtaken by a newer one while it waits is dropped.
//
//   node examples/dist/classify-video.js resnet50.pt2 labels.txt film.mp4
import { spawn } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { program } from 'commander';
import { openDevice, type Stream } from 'gpu-streams';
import { loadModel } from 'gpu-streams/models';
import { loadOps } from 'gpu-streams/ops';
import { createImageDecoder } from 'gpu-streams/pictures';
import { latestMapGpu } from 'gpu-streams/rx';
import { count, lastValueFrom, map, Observable, tap } from 'rxjs';

const SIDE = 256;
const IMAGE_NET = { size: 224, resize: SIDE, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] };

/** The middle square of each frame, as red, green and blue. */
function framesOf(video: string): Observable<Buffer> {
  return new Observable((subscriber) => {
    const square = `scale=${SIDE}:${SIDE}:force_original_aspect_ratio=increase,crop=${SIDE}:${SIDE}`;
    const output = ['-vf', square, '-pix_fmt', 'rgb24', '-f', 'rawvideo', '-'];
    const ffmpeg = spawn('ffmpeg', ['-v', 'error', '-re', '-i', video, ...output], {
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const next = (): Buffer | null => ffmpeg.stdout.read(3 * SIDE * SIDE);
    ffmpeg.stdout.on('readable', () => {
      for (let frame = next(); frame?.length === 3 * SIDE * SIDE; frame = next()) subscriber.next(frame);
    });
    ffmpeg.on('error', (cause) => subscriber.error(new Error(`Cannot start ffmpeg: ${cause.message}`)));
    ffmpeg.on('close', (status) =>
      status === 0 ? subscriber.complete() : subscriber.error(new Error(`ffmpeg cannot play ${video}`)),
    );
    return () => ffmpeg.kill();
  });
}

async function main(
  file: string,
  labelFile: string,
  video: string,
  { cpu }: { cpu?: boolean },
): Promise<void> {
  const labels = (await readFile(labelFile, 'utf8')).trim().split(/\r?\n/);
  await using device = await openDevice();
  await using model = await loadModel(device, file, { provider: cpu ? 'cpu' : undefined });
  const dtype = model.inputs[0]?.dtype === 'f16' ? 'f16' : 'f32';
  // No frame is a JPEG, so nvJPEG need not be started.
  await using decoder = await createImageDecoder(device, { ...IMAGE_NET, dtype, decoder: 'sharp' });
  await using pool = device.createPool({ streams: 1 });
  const ops = await loadOps(device);

  async function classify(
    { data, number }: { data: Buffer; number: number },
    stream: Stream,
  ): Promise<string> {
    using image = (await decoder.run(stream, [{ data, width: SIDE, height: SIDE, channels: 3 }])).image;
    using logits = (await model.run(stream, [image]))[0];
    const { values, indices } = ops.topK(stream, logits, 1);
    values.close();
    using best = indices;
    const [id = 0] = await stream.read(best);
    return `Frame ${number}: ${labels[id]}`;
  }

  let dropped = 0;
  const classified = await lastValueFrom(
    framesOf(video).pipe(
      map((data, number) => ({ data, number })),
      latestMapGpu(pool, classify, { onDrop: () => dropped++ }),
      tap(console.log),
      count(),
    ),
  );
  console.log(`Classified ${classified} frames and dropped ${dropped} on ${device.info.name}`);
}

await program
  .name('classify-video')
  .description('Classifies as many frames of a video as the device can keep up with')
  .argument(
    '<model>',
    'a .pt2 or .onnx file that takes [batch, 3, 224, 224] and gives a score for each class',
  )
  .argument('<labels>', "a text file with each class's name on a line")
  .argument('<video>', 'anything that ffmpeg plays')
  .option('--cpu', 'run the model on the CPU, whatever the device')
  .action(main)
  .parseAsync()
  .catch((error) => program.error(`error: ${error.message}`));
