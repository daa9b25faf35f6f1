// Remembering words gives the library's own ids.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { Tokenizer } from 'tokenizers';
import { describe, expect, test } from 'vitest';
import { Folder } from '../../packages/tasks/dist/folder/folder.js';
import { layOut, packedExtent } from '../../packages/tasks/dist/networks/batch.js';
import { cutsOf } from '../../packages/tasks/dist/tokeniser/cuts.js';
import { rowsOf, WordMemory } from '../../packages/tasks/dist/tokeniser/word-memory.js';
import { WordTable } from '../../packages/tasks/dist/tokeniser/word-table.js';
import { range } from '../conformance/support/rig.ts';
import { makeTaskModels } from './support.ts';

const PARTS = [
  ...[
    ' ',
    ' ',
    ' ',
    '  ',
    '\t',
    '\n',
    '\r\n',
    '\u00a0',
    '\u0085',
    '\u2028',
    '\u3000',
    '\ufeff',
    '\u200b',
    '\u200d',
    '\0',
    '\x1c',
  ],
  ...[
    'the',
    'The',
    'value',
    "'s",
    "'ll",
    'ing',
    '12',
    '.',
    ',',
    '-',
    '_',
    '##',
    '<',
    '>',
    '[',
    ']',
    '▁',
    '¨',
    '`',
  ],
  ...['[SEP]', '[sep]', '[MASK]', '<mask>', '<pad>', '</s>', 'new_word', 'two words', 'x'.repeat(110)],
  ...[
    'é',
    'e\u0301',
    '\u0301',
    '\u0338',
    'Σ',
    'İ',
    'ß',
    'ﬁ',
    '日本',
    '한',
    '\u1112\u1161',
    '\u0600',
    '。',
    '😀',
    '\ud83d',
    '\ude00',
  ],
];
const texts = fc.array(
  fc
    .array(
      fc.oneof(
        { weight: 9, arbitrary: fc.constantFrom(...PARTS) },
        fc.string({ unit: 'binary', maxLength: 2 }),
      ),
      { maxLength: 30, size: 'max' },
    )
    .map((parts) => parts.join('')),
  { maxLength: 8 },
);

const models = await makeTaskModels('small_bert', 'small_roberta', 'small_xlm_roberta');
const read = (path) => ({ ...JSON.parse(readFileSync(path, 'utf8')), truncation: null, padding: null });
const small = (name) => () => read(join(models[name].folder, 'tokenizer.json'));
const [wordPiece, bpe, unigram] = ['small_bert', 'small_roberta', 'small_xlm_roberta'].map(small);
const changed = (base, change) => () => ({ ...base(), ...change(base()) });
const adding = (base, token) =>
  changed(base, ({ added_tokens: added }) => ({
    added_tokens: [...added, { ...added[0], id: 2000, special: false, ...token }],
  }));
const fromHub = (id) => async () => read(await (await Folder.open(id, {})).require('tokenizer.json'));

const CASES = [
  ['WordPiece', wordPiece, 'punctuation'],
  [
    'WordPiece with its case and accents',
    changed(wordPiece, (t) => ({ normalizer: { ...t.normalizer, lowercase: false } })),
    'punctuation',
  ],
  ['WordPiece after NFC', changed(wordPiece, () => ({ normalizer: { type: 'NFC' } })), 'spaces'],
  [
    'WordPiece with a normalised token',
    adding(wordPiece, { content: 'new_word', normalized: true }),
    'spaces',
  ],
  ['WordPiece with a token of two words', adding(wordPiece, { content: 'two words' }), 'none'],
  ['byte-level BPE', adding(bpe, { content: 'new_word', lstrip: true, single_word: true }), 'spaces'],
  [
    'byte-level BPE with a prefix',
    changed(bpe, (t) => ({ pre_tokenizer: { ...t.pre_tokenizer, add_prefix_space: true } })),
    'spaces',
  ],
  ['byte-level BPE with rstrip', adding(bpe, { content: 'new_word', rstrip: true }), 'none'],
  ['Unigram', adding(unigram, { content: 'new_word', rstrip: true }), 'spaces'],
  [
    'Unigram with Metaspace alone',
    changed(unigram, (t) => ({ pre_tokenizer: t.pre_tokenizer.pretokenizers[1] })),
    'none',
  ],
  ...(process.env.GPU_STREAMS_TEST_LARGE_MODELS
    ? [
        ['all-MiniLM-L6-v2', fromHub('sentence-transformers/all-MiniLM-L6-v2'), 'punctuation'],
        ['roberta-base', fromHub('FacebookAI/roberta-base'), 'spaces'],
        [
          'the multilingual MiniLM',
          fromHub('sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2'),
          'spaces',
        ],
      ]
    : []),
];

describe.skipIf(!models)('the memory of words (needs sentence-transformers)', () => {
  test.for(CASES)("gives the library's ids for %s", async ([, definitionOf, at]) => {
    const definition = await definitionOf();
    const tokenizer = Tokenizer.fromString(JSON.stringify(definition));
    const lookUp = async (pieces) =>
      (await tokenizer.encodeBatch(pieces, { addSpecialTokens: false })).map((each) => each.getIds());
    const cuts = cutsOf(definition);
    const memory = new WordMemory(cuts, lookUp);
    const property = fc.asyncProperty(texts, fc.constantFrom(1, 5, 20, Infinity), async (texts, limit) => {
      const rows = rowsOf(await memory.encode(texts, limit, { before: [7], after: [8, 9] }));
      expect(rows.map((row) => [...row])).toEqual(
        (await lookUp(texts)).map((ids) => [7, ...ids.slice(0, limit), 8, 9]),
      );
    });
    await fc.assert(property, { seed: 1, numRuns: process.env.GPU_STREAMS_TEST_LARGE_MODELS ? 10_000 : 500 });
    expect(cuts.at).toBe(at);
  });

  test('asks once for each word, reads no more of a text than it needs, and forgets when it is full', async () => {
    const asked = [];
    const memory = new WordMemory({ at: 'spaces', addedTokens: [] }, async (pieces) =>
      pieces.map((piece) => [asked.push(piece)]),
    );
    const encode = (...texts) => memory.encode(texts, 3, { before: [], after: [] });
    await encode('a b b c d', 'a b');
    await encode('a b');
    expect(asked).toEqual(['a', ' b', ' c']); // One more than the limit tells that the text is cut.
    for (const round of range(3)) await encode(...range(50_000, (i) => `${round}.${i}`));
    await encode('a');
    expect(asked.at(-1)).toBe('a');
  });
});

test.each([
  ['pieces', 1],
  ['room', 40],
])('a table of words that runs out of %s gives the right ids, or none', (_, idsEach) => {
  const table = new WordTable();
  const idsOf = (i) => range(i % (idsEach + 1), (at) => i + at);
  for (let i = 0; i < 200_000; i++) table.remember(`é${i}`, idsOf(i));

  const found = range(200_001, (i) => {
    const [text, ids] = [`(é${i}0`, []];
    return table.copyIds(text, 1, text.length - 1, ids) ? `${ids}` : undefined;
  });
  expect(found.filter((ids, i) => ids !== undefined && ids !== `${idsOf(i)}`)).toEqual([]);
  expect([found[0], found.at(-1)]).toEqual([undefined, undefined]);
  expect(found.slice(-1001, -1)).not.toContain(undefined);
});

test('a packed batch gives each row at least one token, and each place of the padded batch to one token', () => {
  const lengths = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1, maxLength: 70, size: 'max' });
  const property = fc.property(lengths, (lengths) => {
    const extent = packedExtent(
      lengths.length,
      lengths.reduce((a, b) => a + b),
      Math.max(...lengths),
    );
    const sequences = lengths.map((length) => ({ ids: new Int32Array(length) }));
    const { data, parts } = layOut(sequences, extent, { names: ['starts', 'token_places'], padId: 0 });
    const [starts, places] = [...parts.values()].map(({ start, end }) => data.subarray(start, end));
    const counts = range(extent.rows, (row) => starts[row + 1] - starts[row]);
    expect([counts.slice(0, lengths.length), starts.at(-1)]).toEqual([lengths, extent.tokens]);
    expect(counts.filter((count) => count < 1 || count > extent.length)).toEqual([]);
    expect(counts.map((_, row) => places[starts[row]])).toEqual(
      range(extent.rows, (row) => row * extent.length),
    );
    expect(places.toSorted().every((place, at) => place === at)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
