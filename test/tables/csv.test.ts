import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { columnsOf, read, refusalOf, tableFolder, tableOf } from './support/tables.ts';

const { put } = tableFolder();
let count = 0;
const csv = (content, extension = 'csv') => put(content, `${count++}.${extension}`);

const CLEAN = 'id,score,text\n007,0.5,"say ""é""\nand €"\n12,2,plain\n';
const ROWS = { id: ['007', '12'], score: [0.5, 2], text: ['say "é"\nand €', 'plain'] };
const ending = (end) => CLEAN.replace(/\n(?!and)/g, end);

test.for([
  ['clean', CLEAN],
  ['with a byte order mark', `\ufeff${CLEAN}`],
  ['with CRLF', ending('\r\n')],
  ['with CR', ending('\r')],
  ['with mixed line endings', CLEAN.replace('text\n', 'text\r\n').replace('€"\n', '€"\r\n')],
  ['with no final newline', CLEAN.trim()],
  ['with blank rows', `\n,,\n${ending('\n \n,,\n')}`],
  ['with a separator at the end of each row', ending(',\n')],
  ['with spaces around names and numbers', CLEAN.replace('score', ' score ').replace('0.5', ' 0.5 ')],
  ['with semicolons', CLEAN.replaceAll(',', ';')],
  ['with a space after each separator', CLEAN.replace(/,(?!")/g, ', ')],
  ['with tabs', CLEAN.replaceAll(',', '\t')],
  ['with bars', CLEAN.replaceAll(',', '|')],
  ["with Excel's line for the separator", `sep=;\r\n${ending('\r\n').replaceAll(',', ';')}`],
  ['gzipped', gzipSync(CLEAN)],
])('a file %s gives the same rows', async ([, content]) => {
  expect(await read(csv(content))).toEqual(ROWS);
  expect(await read(put(content))).toEqual(ROWS);
});

test.for([
  ['a title', `Report\n\n${CLEAN}`, { skipRows: 1 }],
  ['a title that Excel has padded', `Report,,\nof 2024,,\n${CLEAN}`, { skipRows: 2 }],
  ['a title above semicolons', `Report\n${CLEAN.replaceAll(',', ';')}`, { skipRows: 1 }],
  ['decimal commas', CLEAN.replaceAll(',', ';').replace('0.5', '0,5'), { decimal: ',' }],
  ['a row of totals', `${CLEAN}Total,2.5,\n`, { skipFooter: 1 }],
  ['Windows-1252', Buffer.from(CLEAN.replace('€', '\x80'), 'latin1'), { encoding: 'windows-1252' }],
  ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le'), { encoding: 'utf-16le' }],
])('%s is refused with the option that reads it', async ([, content, options]) => {
  const path = csv(content);
  expect(await refusalOf(path)).toContain(Object.keys(options)[0]);
  expect(await read(path, options)).toEqual(ROWS);
});

test.for([
  ['1,2\n3,4\n', { header: ['a', 'b'] }, { a: [1n, 3n], b: [2n, 4n] }],
  ['2019,2020\n3,4\n', { header: true }, { 2019: [3n], 2020: [4n] }],
  ['a\n"1,234.5"\n\u22122\n', { thousands: ',' }, { a: [1234.5, -2] }],
  ['a;b\n1.234,5;1\n', { thousands: '.', decimal: ',' }, { a: [1234.5], b: [1n] }],
  ['a\n(12)\n3\n', { columns: { a: { as: 'string' } } }, { a: ['(12)', '3'] }],
  ['a;b,c\n1;2,5\n', { separator: ',' }, { 'a;b': ['1;2'], c: [5n] }],
  ['a,b\n"x" y,1\n', { quotes: false }, { a: ['"x" y'], b: [1n] }],
])('%j is ambiguous without %j', async ([content, options, rows]) => {
  const path = csv(content);
  expect(await refusalOf(path)).toContain(Object.keys(options.columns?.a ?? options)[0]);
  expect(await read(path, options)).toEqual(rows);
});

test.for([
  [
    ['1', '-2'],
    [1n, -2n],
  ],
  [
    ['1', '', 'NA'],
    [1, NaN, NaN],
  ],
  [
    ['1e3', '.5', '-inf'],
    [1000, 0.5, -Infinity],
  ],
  [
    ['9007199254740993', '0'],
    [2n ** 53n + 1n, 0n],
  ],
  [
    ['True', 'false'],
    [1, 0],
  ],
  ...[
    ['1', '02'],
    ['+4930123', '1'],
    ['NA', '', 'None', 'x'],
    ['NA'],
    ['1', '1'.repeat(30)],
    ['0x10'],
    ['1', 'true'],
    ['2024-01-02'],
  ].map((cells) => [cells, cells]),
])('the cells %j are read as what they are', async ([cells, values]) => {
  expect((await read(csv(`n,x\n${cells.map((cell) => `1,${cell}\n`).join('')}`))).x).toEqual(values);
});

test('as makes text of numbers and numbers of text, and nulls keeps integers whole', async () => {
  const path = csv('a,b,c,d\n1.50,007,,x\n2,8,3,y\n');
  expect(await read(path, { columns: { a: { as: 'string' }, b: { as: 'u8' }, c: {} }, nulls: -1 })).toEqual({
    a: ['1.50', '2'],
    b: [7, 8],
    c: [-1n, 3n],
  });
  expect(await refusalOf(path, { columns: { d: { as: 'f32' } } })).toContain("has the text 'x' in row 0");
});

test('a type is judged from the cells of all files', async () => {
  expect(await read([csv('a,b\n1,1.0\n'), csv('b,a\nx,0.5\n')])).toEqual({ a: [1, 0.5], b: ['1.0', 'x'] });
});

test('a lone column keeps its empty cell, and a text file has a row for each line', async () => {
  expect(await read(csv('text\n"a, b"\n""\n\nc;d\n'))).toEqual({ text: ['a, b', '', 'c;d'] });
  expect(await read(csv('\ufeff{a, "b\r\n\r\n007\r\n\r\n', 'txt'))).toEqual({ text: ['{a, "b', '', '007'] });
});

test('any text comes back as it was written', async () => {
  const unit = fc.constantFrom('a', 'é', '😀', ',', ';', '"', '\n', '\r', ' ', 'x'.repeat(30_000));
  const property = fc.asyncProperty(
    fc.array(fc.string({ unit }), { minLength: 1 }),
    fc.constantFrom('\n', '\r\n'),
    async (texts, end) => {
      const cells = texts.map((text) => (/[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text));
      const path = csv(['n,text', ...cells.map((cell) => `1,${cell}`), ''].join(end));
      expect((await read(path)).text).toEqual(texts);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test.for([
  ['a,b\n1,"2\n\n3"\n4\n', 'line 5 has 1 cell, but its first row has 2'],
  ['a,b\n1,2,3\n4,5\n', 'line 2 has 3 cells'],
  ['a,b\n1,2\n3,"4\n', 'line 3 has a quote that is never closed'],
  ['a,b\n1,2\na,b\n', 'line 3 repeats the header'],
  [gzipSync(`a,b\n${','.repeat(1e7)}`), 'line 2 has cells past the limit of 65536'],
  [gzipSync(`a,b\n1,"${'x'.repeat(7e7)}`), 'past the limit of 67108864 bytes'],
  ['PK\x03\x04\x14\0\0\0', 'wrong magic number'],
  ['', 'it is empty'],
])('bad file %# is refused', async ([content, why]) => {
  expect(await refusalOf(csv(content))).toContain(why);
});

test('numbers are the nearest doubles', async () => {
  const digits = fc.stringMatching(/^-?(0|[1-9]\d{0,9})\.\d{1,9}$/);
  const cells = fc.sample(digits, { seed: 1, numRuns: 5000 });
  expect((await read(csv(`x\n${cells.join('\n')}`))).x).toEqual(cells.map(Number));
});

test.for([
  ['1', 'i64'],
  ['1.5', 'f64'],
  ['', 'f64'],
  ['01', 'string'],
])('%j, far into a large file, makes its column %s', async ([cell, dtype]) => {
  const rows = `1,${'x'.repeat(98)}\n`.repeat(200_000);
  const table = await tableOf(csv(`n,text\n${rows}${cell},y\n${rows}`));
  expect([table.fields.n.dtype, table.files[0].rows, (await table.get(200_000)).text]).toEqual([
    dtype,
    400_001,
    'y',
  ]);
});

test.for([
  ['between rows', 'x'.repeat(1000)],
  ['inside a cell that looks like rows', `"${'1,2\n'.repeat(50_000)}"`],
])('a large file is read whole when its pieces meet %s', async ([, cell]) => {
  const rows = Math.ceil(35e6 / cell.length);
  const path = csv(`n,text\n${Array.from({ length: rows }, (_, i) => `${i},${cell}\n`).join('')}0.5,end\n`);
  const table = await tableOf(path);
  expect(table.files).toEqual([{ path, rows: rows + 1 }]);
  expect(await columnsOf(table.select([0, rows - 1, rows]))).toEqual({
    n: [0, rows - 1, 0.5],
    text: [cell, cell, 'end'].map((text) => text.replaceAll('"', '')),
  });
  expect(await refusalOf(path, { columns: { n: { as: 'i32' } } })).toContain(`0.5 in row ${rows}`);
});
