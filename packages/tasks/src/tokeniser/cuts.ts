// Where a text can be cut so that the ids of its pieces, joined, are the ids of the whole.
//
// A tokeniser normalises a text, splits it into words, and then encodes each word by itself. So a cut is exact if the
// normaliser looks across it in no way, if the splitter would have split there, and if no added token spans it.

import { type Definition, type Step, stepsOf } from './definition.js';

export interface Cuts {
  /**
   * - `none`: a text is one piece.
   * - `spaces`: before each space that follows a character which is not white space.
   * - `punctuation`: also around each ASCII punctuation mark, as BERT splits.
   */
  at: 'none' | 'spaces' | 'punctuation';
  /** A text with one of these in it is cut only at spaces. */
  addedTokens: string[];
}

/** These never look past a space, and keep it one. */
const LOCAL_NORMALISERS = [
  'BertNormalizer',
  'Lowercase',
  'NFC',
  'NFD',
  'NFKC',
  'NFKD',
  'StripAccents',
  'Precompiled',
];
/** These do not join a punctuation mark with the accent after it either, as NFC does with "<" and a stroke. */
const BY_CHARACTER = ['BertNormalizer', 'Lowercase'];

/** White space, and what may join the next character into one grapheme, which `Precompiled` maps as a whole. */
const NO_CUT_AFTER = /[\p{White_Space}\u0600-\u0605\u06dd\u070f\u0890\u0891\u08e2\u0d4e\udc00-\udfff]/u;
const SPACE = 32;
const IS_PUNCTUATION = Uint8Array.from({ length: 128 }, (_, code) =>
  Number(/[!-/:-@[-`{-~]/.test(String.fromCharCode(code))),
);

export function cutsOf({ normalizer, pre_tokenizer, added_tokens: added, model }: Definition): Cuts {
  const normalisers = stepsOf(normalizer).map(({ type }) => type);
  const splitters = stepsOf(pre_tokenizer);
  const [first, second] = splitters.map(({ type }) => type);
  const isBert = splitters.length === 1 && first === 'BertPreTokenizer';
  const dropsSpaces =
    isBert ||
    (splitters.length === 2 &&
      first === 'WhitespaceSplit' &&
      second === 'Metaspace' &&
      marksEachWord(splitters[1]));
  // Byte-level BPE has tokens for runs of white space, so a normaliser or an added token must not change those.
  const isByteLevel =
    splitters.length === 1 &&
    first === 'ByteLevel' &&
    splitters[0]?.use_regex !== false &&
    normalisers.every((type) => type === 'NFC' || type === 'Lowercase') &&
    !added.some(({ rstrip }) => rstrip);
  // A character outside ASCII could be normalised to white space.
  const staysInOnePiece = ({ content, normalized }: Definition['added_tokens'][number]) =>
    normalized && normalisers.length > 0 ? /^[!-~]+$/.test(content) : !/\p{White_Space}/u.test(content);

  const addedTokens = added.map(({ content }) => content);
  const isLocal =
    normalisers.every((type) => LOCAL_NORMALISERS.includes(type)) && added.every(staysInOnePiece);
  if (model.dropout || !isLocal || !(dropsSpaces || isByteLevel)) return { at: 'none', addedTokens };
  const isByCharacter =
    normalisers.every((type) => BY_CHARACTER.includes(type)) &&
    !added.some((token) => token.normalized || token.single_word);
  return { at: isBert && isByCharacter ? 'punctuation' : 'spaces', addedTokens };
}

function marksEachWord(metaspace: Step | undefined): boolean {
  return metaspace?.prepend_scheme !== 'first';
}

/** Gives where the piece that starts at `start` ends. */
export type Cutter = (text: string, start: number) => number;

/** Makes the function that picks a text's cutter. */
export function cutterFor({ at, addedTokens }: Cuts): (text: string) => Cutter {
  if (at !== 'punctuation') return () => (at === 'spaces' ? toNextSpace : toEnd);
  const escaped = addedTokens.map((token) =>
    token.replace(/\W/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`),
  );
  const added = new RegExp(escaped.join('|') || '$^.');
  return (text) => (added.test(text) ? toNextSpace : toNextPunctuation);
}

function toEnd(text: string): number {
  return text.length;
}

function toNextSpace(text: string, start: number): number {
  for (let at = text.indexOf(' ', start + 1); at >= 0; at = text.indexOf(' ', at + 1)) {
    const before = text.charCodeAt(at - 1);
    if ((before > SPACE && before < 127) || !NO_CUT_AFTER.test(text[at - 1] as string)) return at;
  }
  return text.length;
}

/** A space before a word goes with it, so that a word costs one look-up. */
function toNextPunctuation(text: string, start: number): number {
  let at = text.charCodeAt(start) === SPACE ? start + 1 : start;
  if (at < text.length && isPunctuation(text.charCodeAt(at))) return at + 1;
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === SPACE || isPunctuation(code)) break;
  }
  return at;
}

function isPunctuation(code: number): boolean {
  return code < 128 && IS_PUNCTUATION[code] === 1;
}
