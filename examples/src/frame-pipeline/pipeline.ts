import { join } from 'node:path';
import type { StreamPool } from 'gpu-streams';
import { latestMapGpu } from 'gpu-streams/rx';
import type { OperatorFunction } from 'rxjs';
import { edgeFilter } from './edges.js';
import { type Frame, savePng } from './frames.js';

/** An operator that saves the edges of as many frames as it can keep up with, and emits each file's path. */
export async function saveEdges(
  pool: StreamPool,
  folder: string,
  onDrop: (frame: Frame) => void,
): Promise<OperatorFunction<Frame, string>> {
  const findEdges = await edgeFilter(pool.device);
  return latestMapGpu(
    pool,
    // Saving is part of the job, so that a slow disk drops frames too instead of piling them up.
    async (frame, stream) => {
      const path = join(folder, `edges-${String(frame.index).padStart(5, '0')}.png`);
      await savePng(await findEdges(frame, stream), path);
      return path;
    },
    { onDrop },
  );
}
