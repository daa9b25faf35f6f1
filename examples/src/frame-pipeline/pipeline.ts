import { join } from 'node:path';
import type { Stream, StreamPool } from 'gpu-streams';
import { fromPipeline } from 'gpu-streams/rx';
import { defer, type OperatorFunction } from 'rxjs';
import { type DeviceFrame, edgeStages } from './edges.js';
import { type Frame, savePng } from './frames.js';
import { newest } from './newest.js';

/** The first frame has none before it, so it stands in for that one. */
async function* withFirstTwice(frames: AsyncIterable<Frame>): AsyncGenerator<Frame> {
  let isFirst = true;
  for await (const frame of frames) {
    if (isFirst) yield frame;
    isFirst = false;
    yield frame;
  }
}

/** An operator that saves the edges of as many frames as it can keep up with, and emits each file's path. */
export async function saveEdges(
  pool: StreamPool,
  folder: string,
  onDrop: (frame: Frame) => void,
): Promise<OperatorFunction<Frame, string>> {
  const { upload, findEdges, addTrail } = await edgeStages(pool.device);

  // Saving is a stage too, so that a slow disk drops frames instead of piling them up.
  async function save(frame: DeviceFrame, stream: Stream): Promise<string> {
    const path = join(folder, `edges-${String(frame.index).padStart(5, '0')}.png`);
    await savePng({ ...frame, pixels: await stream.read(frame.pixels) }, path);
    return path;
  }

  return (camera) =>
    defer(() => {
      // With one frame in each stage, the stages overlap and what is saved is still recent.
      const frames = pool.pipeline(withFirstTwice(newest(camera, onDrop)), { prefetch: 1 });
      return fromPipeline(frames.map(upload).map(findEdges).window(2).map(addTrail).map(save));
    });
}
