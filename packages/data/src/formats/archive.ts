import { show } from '#support';
import type { Storage, StoredArray } from '../storage/storage.js';

/** A file that names its arrays. It must stay open while they are opened. */
export interface Archive {
  readonly names: readonly string[];
  /** Whether some arrays have to be decoded into memory. */
  readonly isCompressed: boolean;
  has(name: string): boolean;
  open(name: string, storage: Storage): Promise<StoredArray>;
}

/** Opens the wanted array. A file's only array needs no name. */
export function openTensor(
  archive: Archive,
  name: string | undefined,
  storage: Storage,
): Promise<StoredArray> {
  const { names } = archive;
  const wanted = name ?? (names.length === 1 ? names[0] : undefined);
  if (wanted !== undefined && archive.has(wanted)) return archive.open(wanted, storage);
  const problem =
    name === undefined ? 'name a tensor with { path, tensor }' : `it has no tensor ${show(name)}`;
  throw new Error(`${problem}; it holds ${show(names)}`);
}
