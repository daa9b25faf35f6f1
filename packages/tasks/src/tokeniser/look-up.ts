import { randomBytes } from 'node:crypto';
import type { Tokenizer } from 'tokenizers';
import type { Cuts } from './cuts.js';
import type { LookUp } from './word-memory.js';

const BARE = { addSpecialTokens: false };

/**
 * Asks the library for the ids of many pieces of text. An object for each word costs more than tokenising it, so words
 * go as one text, with a new added token between them. The library splits at those first, and treats each part by itself.
 */
export function lookUpIn(tokenizer: Tokenizer, { at }: Cuts): LookUp {
  if (at === 'none')
    return async (pieces) => (await tokenizer.encodeBatch(pieces, BARE)).map((encoding) => encoding.getIds());

  // It is random and never shown, so no text has it.
  const separator = `\0${randomBytes(9).toString('base64')}`;
  tokenizer.addSpecialTokens([separator]);
  const separatorId = tokenizer.tokenToId(separator);
  return async (pieces) => {
    const found: number[][] = [[]];
    for (const id of (await tokenizer.encode(pieces.join(separator), null, BARE)).getIds()) {
      if (id === separatorId) found.push([]);
      else found.at(-1)?.push(id);
    }
    return found;
  };
}
