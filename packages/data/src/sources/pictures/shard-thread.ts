// Runs in the worker threads of `ShardReaders`.

import { openDataFile } from '../../formats/data-file.js';
import { type ByteString, toFilePath } from '../../formats/picture-names.js';
import { readShard, type ShardContents } from '../../formats/picture-shard.js';

export interface ShardTask {
  path: ByteString;
  /** Shared memory, to which every task adds the bytes that it has passed. */
  passed: BigInt64Array;
}

export default async function run({ path, passed }: ShardTask): Promise<ShardContents> {
  await using file = await openDataFile(toFilePath(path));
  return await readShard(file, (bytes) => Atomics.add(passed, 0, BigInt(bytes)));
}
