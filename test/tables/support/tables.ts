import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DataLoader, openTable } from 'gpu-streams/data';
import { afterAll, expect, onTestFinished, vi } from 'vitest';
import { pythonEnv, pythonWith } from '../../support/conda.ts';

export const python = pythonWith('pyarrow', 'numpy');

/** Makes a folder for a test file's tables, and gives the tests a cache of their own inside it. */
export function tableFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'gpu-streams-'));
  vi.stubEnv('GPU_STREAMS_CACHE_DIR', join(folder, 'cache'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  let count = 0;
  return {
    folder,
    at: (name) => join(folder, name),
    /** Writes a file, whose name says nothing of its format unless one is given. */
    put(content, name = `file-${count++}`) {
      writeFileSync(join(folder, name), content);
      return join(folder, name);
    },
    /** Runs Python in the folder, with pyarrow as `pa` and `pq`, and `ipc(name, table)` to write a stream. */
    runPython(code) {
      const start = `import json, numpy as np, pyarrow as pa, pyarrow.parquet as pq
def ipc(name, table, rows=None, new=pa.ipc.new_stream, **options):
    with new(name, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, rows)
def both(name, table):
    pq.write_table(table, name + '.parquet')
    ipc(name + '.arrow', table)
`;
      execFileSync(python, ['-c', start + code], { cwd: folder, env: pythonEnv() });
    },
  };
}

export function runSupport(script, ...args) {
  execFileSync(python, [fileURLToPath(new URL(script, import.meta.url)), ...args], { env: pythonEnv() });
}

export const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

export async function tableOf(paths, options = {}) {
  const table = await openTable(paths, options);
  onTestFinished(() => table.close());
  return table;
}

/** Every column's rows: a string, a number for a scalar, or else a flat array. */
export async function columnsOf(table) {
  const rows = await Promise.all(Array.from({ length: table.length }, (_, i) => table.get(i)));
  return Object.fromEntries(
    Object.entries(table.fields).map(([name, { dtype, shape }]) => {
      const plain = (value) => (shape.length === 0 && dtype !== 'bytes' ? value[0] : [...value]);
      return [name, rows.map((row) => (dtype === 'string' ? row[name] : plain(row[name])))];
    }),
  );
}

export const read = async (paths, options = {}) => columnsOf(await tableOf(paths, options));

/** What opening a table throws, or else reading it, or asking for each column that is no field. */
export async function refusalOf(paths, options = {}) {
  try {
    const table = await tableOf(paths, options);
    await columnsOf(table);
    const row = await table.get(0);
    for (const name of Object.keys(table.unreadable)) row[name].toString();
  } catch (error) {
    expect(error.code, error.stack).toBe('BAD_DATA');
    return error.message;
  }
  return expect.fail(`${paths} was not refused`);
}

/** What read.py makes of each file, by path. */
export function pyarrowReadings(folder, paths) {
  const output = join(folder, 'readings.json');
  runSupport('read.py', output, ...paths);
  return JSON.parse(readFileSync(output, 'utf8'));
}

/** These columns of a file, in the form that read.py gives them. */
export async function readLikePyarrow(path, columns) {
  const isText = ({ dtype }) => dtype === 'string' || dtype === 'bytes';
  await using table = await openTable(path, {
    columns: Object.fromEntries(
      columns.map(({ name, field }) => [name, field.dtype === 'f64' ? { as: 'f64' } : {}]),
    ),
    nulls: Object.fromEntries(columns.map(({ name, field }) => [name, isText(field) ? 'null' : 7])),
  });
  const hex = (value) =>
    (typeof value === 'string'
      ? Buffer.from(value)
      : Buffer.from(value.buffer, value.byteOffset, value.byteLength)
    ).toString('hex');
  const read = columns.map(({ name }) => ({ name, field: table.fields[name], rows: [] }));
  await using loader = new DataLoader(table, { batchSize: 64 });
  for await (const { data, extra, lengths, size } of table.length > 0 ? loader : []) {
    for (const { name, field, rows } of read) {
      if (isText(field)) {
        rows.push(...extra[name].map((row) => (Array.isArray(row) ? row.map(hex) : hex(row))));
        continue;
      }
      const width = data[name].length / size;
      const item = field.shape.reduce((count, length) => count * (length ?? 1), 1);
      for (let i = 0; i < size; i++)
        rows.push(hex(data[name].subarray(i * width, i * width + (lengths[name]?.[i] ?? 1) * item)));
    }
  }
  return read;
}
