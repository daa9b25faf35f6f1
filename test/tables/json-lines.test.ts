import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { columnsOf, jsonLines, read, refusalOf, tableFolder, tableOf } from './support/tables.ts';

const { put } = tableFolder();
const CLEAN = '{"id": 1, "text": "é 😀"}\n{"id": 2, "text": "b\\nc"}\n';

test.for([
  ['clean', CLEAN],
  ['with a byte order mark', `\ufeff${CLEAN}`],
  ['joined from files with byte order marks', CLEAN.replace(/^\{/gm, '\ufeff{')],
  ['with CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['with CR', CLEAN.replaceAll('\n', '\r')],
  ['with blank lines', `\n \t\n${CLEAN.replaceAll('\n', '\n\r\n')}`],
  ['with no final newline', CLEAN.trim()],
  ['as an array', `[${CLEAN.trim().replace('\n', ',')}]`],
  [
    'as an indented array',
    JSON.stringify(
      CLEAN.trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
      null,
      2,
    ),
  ],
  ['gzipped', gzipSync(`\ufeff${CLEAN}`)],
  ['gzipped in pieces', Buffer.concat(CLEAN.split(/^/m).map((line) => gzipSync(line)))],
])('a file %s gives the same rows', async ([, content]) => {
  expect(await read(put(content))).toEqual({ id: [1n, 2n], text: ['é 😀', 'b\nc'] });
});

test('lines and characters may span the chunks that are read', async () => {
  const text = Array.from({ length: 40 }, (_, i) => `\u2028${'😀é'.repeat(i === 7 ? 200_000 : 3001 + i)}`);
  const content = jsonLines(text.map((text) => ({ text }))).replaceAll('\n', '\r\n');
  expect(await read([put(content), put(gzipSync(content))])).toEqual({ text: [...text, ...text] });
});

test("an array's records may span chunks, and hold brackets and escapes in strings", async () => {
  const text = Array.from({ length: 300 }, (_, i) => '"}\\]{['.repeat(i));
  expect(await read(put(JSON.stringify(text.map((text) => ({ text })))))).toEqual({ text });
});

test('a line of millions of escapes is read', async () => {
  const row = await (await tableOf(put(`{"weight": 1.0, "text": "${'\\u4e2d'.repeat(5e6)}"}`))).get(0);
  expect([row.weight[0], row.text.length]).toEqual([1, 5e6]);
});

test('a named column gives the line of its fault, and a null among floats is NaN', async () => {
  const path = put('{"a": 1, "b": 0.5}\n\n{"a": null}');
  expect(await refusalOf(path, { columns: ['a'] })).toContain("line 3: column 'a' has a null in row 1");
  expect(await read(path)).toEqual({ b: [0.5, NaN] });
});

test('64-bit integers stay exact, and numbers in strings stay text', async () => {
  const path = put(
    '{"a": 9007199254740993, "u": 18446744073709551615, "l": [-9223372036854775808,3], "s": "\\" :9007199254740993, [NaN"}\n' +
      '{"a": 9223372036854775807, "u": 0, "l": [], "s": "1.0"}',
  );
  const table = await tableOf(path);
  expect(Object.values(table.fields).map(({ dtype }) => dtype)).toEqual(['i64', 'u64', 'i64', 'string']);
  expect(await columnsOf(table)).toEqual({
    a: [2n ** 53n + 1n, 2n ** 63n - 1n],
    u: [2n ** 64n - 1n, 0n],
    l: [[-(2n ** 63n), 3n], []],
    s: ['" :9007199254740993, [NaN', '1.0'],
  });
});

test("floats are told by their text, and Python's NaN and Infinity are read", async () => {
  const path = put('{"a": 1.0, "b": 1e3, "c": NaN, "d": -0.0}\n{"a": 2, "b": 2, "c": -Infinity, "d": 1e30}');
  expect(await read(path)).toEqual({ a: [1, 2], b: [1000, 2], c: [NaN, -Infinity], d: [-0, 1e30] });
});

test('a type is judged from every row of every file', async () => {
  const early = put(jsonLines(Array.from({ length: 50_000 }, () => ({ x: 1, list: [], object: null }))));
  const late = put('{"x": 0.5, "list": [true], "object": {"a": "b"}, "added": 3}');
  const table = await tableOf([early, late], { nulls: { 'object.a': '', added: -1 } });
  expect(await columnsOf(table.select([0, 50_000]))).toEqual({
    x: [1, 0.5],
    list: [[], [1]],
    'object.a': ['', 'b'],
    added: [-1n, 3n],
  });
});

test('an integer is rounded to a float only on request', async () => {
  for (const paths of [
    put('{"x": 0.5}\n{"x": 9007199254740993}'),
    [put('{"x": 0.5}'), put('{"x": 9007199254740993}')],
  ]) {
    expect(await refusalOf(paths)).toMatch(
      /column 'x' has the integer 9007199254740993 in row \d, which the f64/,
    );
    expect(await read(paths, { columns: { x: { as: 'f64' } } })).toEqual({ x: [0.5, 2 ** 53] });
  }
});

test('a key must be an object in all files or in none', async () => {
  const paths = [put('{"a": {"b": 1}}'), put('{"a": 2}')];
  for (const name of ['a', 'a.b'])
    await expect(tableOf(paths, { columns: [name], nulls: 0 })).rejects.toThrow(
      `column '${name}' is of another type`,
    );
});

test("a name stands for its own column if there is one, and a member's options win over its struct's", async () => {
  const path = put('{"a": 1, "a.1": 2, "s": {"x": 3, "y": 4}, "none": null}');
  const columns = { a: {}, 's.y': { as: 'f32' }, s: { as: 'u8' }, none: {} };
  expect((await tableOf(path, { columns, nulls: { none: [] } })).fields).toEqual({
    a: { dtype: 'i64', shape: [] },
    's.x': { dtype: 'u8', shape: [] },
    's.y': { dtype: 'f32', shape: [] },
    none: { dtype: 'i64', shape: [null] },
  });
});

test('a column with no values takes its type from nulls', async () => {
  expect(await read(put('{"none": null, "empty": []}'), { nulls: '?' })).toEqual({
    none: ['?'],
    empty: [[]],
  });
});

test('keys that objects inherit are ordinary columns', async () => {
  const path = put('{"__proto__": 1, "constructor": 2, "": 3, "a.b": 4}\n{}');
  expect(Object.entries(await read(path, { nulls: 0 }))).toEqual(
    ['__proto__', 'constructor', '', 'a.b'].map((name, i) => [name, [BigInt(i + 1), 0n]]),
  );
});

test('a column of no single type fails only whoever asks for it', async () => {
  const map = Object.fromEntries(Array.from({ length: 2000 }, (_, i) => [`k${i}`, i]));
  const path = put(
    `\n${jsonLines([
      { id: 1, x: 1, map, words: ['a'] },
      { id: 2, x: '1', map, words: [] },
    ])}`,
  );
  expect(await refusalOf(path)).toContain("column 'x' has a number in line 2, but a string in line 3");
  await expect(tableOf(path, { columns: ['map'] })).rejects.toThrow('has more than 1024 different keys');
  expect(await read(path)).toEqual({ id: [1n, 2n], words: [['a'], []] });
});

test('an empty file adds no rows if its name says that it is JSON Lines', async () => {
  expect((await tableOf([put('', 'empty.jsonl'), put(CLEAN), put('\n'), put(gzipSync(''))])).length).toBe(2);
  await expect(tableOf(put('\n'))).rejects.toThrow('it has no columns');
  await expect(tableOf([put(CLEAN), put('', 'empty.parquet')])).rejects.toThrow(
    /empty.parquet": it is empty/,
  );
});

test.for([
  ['{"a": 1}\n\n{"a": null}', "column 'a' has a null in row 1"],
  ['{"a": 1}\n{}', "column 'a' has a null in row 1"],
  ['{"a": 1}\n{"a": 2', 'line 2 is not valid JSON'],
  ['{"a": 01.0}', 'line 1 is not valid JSON'],
  ['{\n  "a": 1\n}', 'each row must be one line'],
  ['{"a": 1}\n3', 'line 2 is not a JSON object'],
  ['[[1], [2]]', 'it is an array, but not of objects'],
  ['[{"a": 1} {"a": 2}]', 'with commas between them'],
  ['[{"a": 1}, {"a": 2}', 'it is truncated'],
  ['[{"a": 1}]\n[{"a": 2}]', 'more text follows'],
  ['[{"a": 1}, {"a": }]', 'record 2 is not valid JSON'],
  ['{"id":{"0":7,"1":8},"score":{"0":0.1,"1":0.2}}', "pandas' to_json"],
  ['{\n "id": {\n  "0": 7\n }\n}', "pandas' to_json"],
  ['{"columns":["a"],"index":[0],"data":[[1]]}', "pandas' to_json"],
  ['<!DOCTYPE html><html>', 'an HTML page'],
  [`{"a": ${'['.repeat(70)}${']'.repeat(70)}}`, 'line 1 has nesting past the limit of 64'],
  [gzipSync(`{"a": 1}\n{"a": ${'['.repeat(1e6)}`), 'line 2 has nesting past the limit of 64'],
  [gzipSync(`[{"a": [${'{},'.repeat(3e6)}`), 'record 1 is past the limit'],
  [gzipSync(`{"a": [${'0,'.repeat(2e7)}`), 'line 1 is past the limit'],
  [
    JSON.stringify(Object.fromEntries(Array.from({ length: 70_000 }, (_, i) => [`k${i}`, 0]))),
    'more than 65536',
  ],
  ['{"a": \x1b[2J\u009b}', '\\x1b[2J\\x9b'],
  [`{"a": ${'1'.repeat(300)}}`, '1111... in row 0'],
  ['{"a": "\\ud800"}', "column 'a' has half of a surrogate pair in row 0"],
  ['{"a": -1}\n{"a": 18446744073709551615}', "column 'a' has the value -1 in row 0, which does not fit u64"],
  ['{"a": 9007199254740993.0}', "column 'a' has the integer 9007199254740993 in row 0"],
  ['{"a.b": 1, "a": {"b": 2}}', "column 'a.b' has the name of another"],
  [Buffer.from('{"a": "x"}\n{"a": "é"}', 'latin1'), 'line 2 is not UTF-8'],
  [Buffer.from(`\ufeff${CLEAN}`, 'utf16le'), "'utf-16le', in the option encoding"],
  [gzipSync(CLEAN).subarray(0, -4), 'its compressed data is truncated'],
])('bad file %# is refused', async ([content, why]) => {
  const path = put(content);
  const message = await refusalOf(path);
  expect(message).toContain(why);
  expect(message).toContain(path);
  expect(message).toMatch(/^\P{Cc}{1,400}$/u);
});
