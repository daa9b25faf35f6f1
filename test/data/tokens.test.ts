import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { openDataset } from 'gpu-streams/data';
import { describe, expect, test } from 'vitest';
import { bytesOf, failureOf, gpuError, range } from '../conformance/support/rig.ts';
import { idx, npy, runNumpy, safetensors, scratch } from './support/files.ts';
import { readField } from './support/loading.ts';

const TOKENS = Uint16Array.from(range(64, (i) => 300 * i + 1));

function llmC(magic, version, tokens, count = tokens.length) {
  const header = new Int32Array(256);
  header.set([magic, version, count]);
  return Buffer.concat([bytesOf(header), bytesOf(tokens)]);
}

const windowsOf = async (content, options = {}) =>
  (
    await readField(
      { path: scratch().write('tokens.bin', content), dtype: 'u16', window: 8, ...options },
      { batchSize: 64 },
    )
  ).values;

describe('token windows skip the header of', () => {
  const entry = { dtype: 'U16', shape: [8, 8], data_offsets: [0, 128] };
  const FILES = {
    '.npy': npy('<u2', [64], TOKENS),
    'big-endian .npy': npy('>u2', [64], bytesOf(TOKENS.slice()).swap16()),
    'an llm.c shard': llmC(20240520, 1, TOKENS),
    'nothing, in a raw file': bytesOf(TOKENS),
  };

  test.for(Object.keys(FILES))('%s, gzipped or not', async (name) => {
    expect(await windowsOf(FILES[name])).toEqual([...TOKENS]);
    expect(await windowsOf(gzipSync(FILES[name]))).toEqual([...TOKENS]);
  });

  test("llm.c's 32-bit shards, and IDX", async () => {
    expect(await windowsOf(llmC(20240801, 7, Uint32Array.from(TOKENS)), { dtype: 'u32' })).toEqual([
      ...TOKENS,
    ]);
    expect(await windowsOf(idx(8, [16], Uint8Array.from(range(16))), { dtype: 'u8' })).toEqual(range(16));
  });

  test('safetensors, whose tensor may be named', async () => {
    expect(await windowsOf(safetensors({ ids: entry }, TOKENS))).toEqual([...TOKENS]);
    const two = safetensors({ mask: { ...entry, shape: [0], data_offsets: [0, 0] }, ids: entry }, TOKENS);
    expect(await windowsOf(two, { tensor: 'ids' })).toEqual([...TOKENS]);
    await expect(windowsOf(two)).rejects.toThrow(/name a tensor/);
  });

  test.for(['savez', 'savez_compressed'])('an archive from %s', async (save, context) => {
    const { folder, path } = scratch();
    runNumpy(context, folder, `np.${save}('t', ids=np.arange(64, dtype='u2') * 300 + 1, other=[1])`);
    expect((await readField({ path: path('t.npz'), tensor: 'ids', dtype: 'u16', window: 8 })).values).toEqual(
      [...TOKENS],
    );
  });
});

describe('token windows refuse', () => {
  const padded = (start) => Buffer.concat([Buffer.from(start, 'latin1')], 512);
  const NOT_TOKENS = [
    ['text', Buffer.from('Once upon a time, there was a file of words. Größe!\n'.repeat(8))],
    ['text', Buffer.from('{"text": "a line of JSON", "id": 1}\r\n'.repeat(8))],
    ['an HTML page', padded('<!DOCTYPE html>')],
    ['Git LFS pointer', padded('version https://git-lfs.github.com/spec/v1\n')],
    ['Zstandard', padded('\x28\xb5\x2f\xfd')],
    ['Parquet', padded('PAR1\x15\x04')],
    ['Arrow', padded('ARROW1')],
    ['HDF5', padded('\x89HDF\r\n\x1a\n')],
    ['Megatron', padded('MMIDIDX')],
    ['tar', padded(`${'a'.padEnd(257, '\0')}ustar`)],
    ['pickle', padded('\x80\x04\x95\x10')],
    ['not a shard of tokens', llmC(20240522, 1, TOKENS)],
    ['version 2', llmC(20240520, 2, TOKENS)],
    ['truncated', llmC(20240520, 1, TOKENS, 65)],
    ['holds u32, not u16', llmC(20240801, 7, Uint32Array.from(TOKENS))],
  ];

  test.for(NOT_TOKENS)(
    'what is plainly not tokens, unless there is an offset: %s',
    async ([cause, content]) => {
      for (const file of [content, gzipSync(content)]) {
        const error = await failureOf(windowsOf(file));
        expect([error, error.message]).toEqual([
          gpuError('BAD_DATA'),
          expect.stringMatching(`tokens.bin.*${cause}`),
        ]);
      }
      expect((await windowsOf(content, { offset: 0 }))[0]).toBe(content.readUInt16LE());
    },
  );

  test('a gzipped archive, a tensor of a raw file, and gzip past the limit', async () => {
    await expect(windowsOf(gzipSync(safetensors({})))).rejects.toThrow(/gzipped archive/);
    await expect(windowsOf(bytesOf(TOKENS), { tensor: 'ids' })).rejects.toThrow(/no tensor 'ids'/);
    await expect(windowsOf(bytesOf(TOKENS), { tensor: 'ids', offset: 0 })).rejects.toThrow(TypeError);
    const x = { path: scratch().write('zeros', gzipSync(Buffer.alloc(2 ** 22))), dtype: 'u16', window: 1 };
    await expect(openDataset({ x }, { maxDecodedBytes: 2 ** 20 })).rejects.toThrow(
      /past its limit of 1048576/,
    );
  });
});

describe('raw tokens are read as they are', () => {
  test('when they are text of one byte each, or start as a header would', async () => {
    const text = Buffer.from('Bytes are a fine vocabulary for a model.');
    expect(await windowsOf(text, { dtype: 'u8' })).toEqual([...text]);
    for (const start of [
      [0, 0x0108],
      [5, 0, 0, 0, 123],
    ]) {
      const tokens = TOKENS.slice();
      tokens.set(start);
      expect(await windowsOf(bytesOf(tokens))).toEqual([...tokens]);
    }
  });

  test('whatever they are', () =>
    fc.assert(
      fc.asyncProperty(fc.uint16Array({ minLength: 32, maxLength: 32, max: 50_256 }), async (tokens) => {
        expect(await windowsOf(bytesOf(tokens))).toEqual([...tokens]);
      }),
      { seed: 1, numRuns: 100 },
    ));
});

test('the error for a raw file without a window says what is missing', async () => {
  const path = scratch().write('tokens.bin', bytesOf(TOKENS));
  for (const source of [
    path,
    { path, dtype: 'u16' },
    { path, dtype: 'u16', window: undefined },
    { path, dtype: 'u16', offset: 2 },
  ])
    await expect(readField(source)).rejects.toThrow(/a dtype and a window/);
});
