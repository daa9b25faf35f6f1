import { isAbsolute, normalize } from 'node:path';
import { show } from '#support';
import { type DataFile, readAt } from './data-file.js';
import { forEachMember, parsePiece } from './json-members.js';
import type { FilePath } from './paths.js';
import { MAX_HEADER_BYTES } from './safetensors.js';

const BYTE_ORDER_MARK = '\ufeff';

export function isIndex(head: Buffer): boolean {
  return /^\s*\{/.test(head.toString('utf8', 0, 1024));
}

/** Reads a model.safetensors.index.json, and gives each shard's path with the names of its tensors. */
export async function readIndex(file: DataFile): Promise<{ path: FilePath; names: string[] }[]> {
  if (file.size > MAX_HEADER_BYTES)
    throw new Error(`an index of ${file.size} bytes is past the limit of ${MAX_HEADER_BYTES}`);
  const start = file.head.toString('utf8', 0, 3) === BYTE_ORDER_MARK ? 3 : 0;
  let weightMap: Buffer | undefined;
  await forEachMember(await readAt(file.handle, start, file.size - start), 'it', (name, value) => {
    if (name === 'weight_map') weightMap = value;
  });
  if (!weightMap) throw new Error('it is JSON, but has no "weight_map" as the index of a sharded model has');

  const shards = new Map<string, string[]>();
  await forEachMember(weightMap, 'its "weight_map"', (name, value) => {
    const shard = parsePiece(value, 'its "weight_map"');
    if (typeof shard !== 'string' || isAbsolute(shard) || normalize(shard).startsWith('../'))
      throw new Error(`it puts tensor ${show(name)} in ${show(shard)}, which is not a file in its folder`);
    const names = shards.get(shard) ?? [];
    shards.set(shard, names);
    names.push(name);
  });
  const own = Buffer.from(file.path);
  const folder = own.subarray(0, own.lastIndexOf('/') + 1);
  return Array.from(shards, ([shard, names]) => ({
    path: Buffer.concat([folder, Buffer.from(shard)]),
    names,
  }));
}
