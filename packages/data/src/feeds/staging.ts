import type { SharedBuffer } from 'gpu-streams';
import type { Crew, Selection } from '#native';
import type { Column } from '../dataset/column.js';
import type { Streams } from '../loader/streams.js';

/** Gathers rows into shared memory. Later commands on it see them, and zeros after them. */
export async function gatherShared(
  target: SharedBuffer,
  column: Column,
  selection: Selection,
  crew: Crew,
  streams: Streams,
): Promise<void> {
  const mapped = await streams.get('map').mapBuffer(target, 'write');
  await column.gather(crew, selection, mapped, streams.device.info.kind === 'gpu');
  streams.get('copy').unmapBuffer(target);
}
