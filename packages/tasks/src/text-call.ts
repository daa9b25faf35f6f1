// What every call with texts does alike.

import { checkFlag, checkOptionalFunction, checkSignal, expectation, wrongType } from '#support';
import type { TextOptions } from './options.js';
import type { Call } from './running/service.js';
import type { Sequence } from './tokeniser/template.js';

/** A window is tokenised in one call, and sorted by length. */
const WINDOW = { texts: 1024, characters: 2 ** 19 };
/** A text with no spaces is tokenised whole, which takes 30 bytes for each of its characters. */
const MAX_TEXT_LENGTH = 2 ** 25;

export const TEXT_OPTIONS = ['truncate', 'onTokens', 'signal'] as const;

export function textCall<Input, Item extends Sequence>(
  names: Call<Input, Item>['names'],
  options: TextOptions | undefined,
  encode: (texts: Input[], first: number) => Promise<Item[]>,
  weigh = weighText,
): Call<Input, Item> {
  const mayCut = checkFlag('truncate', options?.truncate, true);
  const onTokens = checkOptionalFunction('onTokens', options?.onTokens);
  async function prepare(texts: Input[], first: number): Promise<Item[]> {
    const items = await encode(texts, first);
    const usage = { tokens: 0, truncated: 0 };
    for (let at = 0; at < items.length; at++) {
      const { ids, isCut } = items[at] as Item;
      if (isCut && !mayCut)
        throw new RangeError(
          `${names[1]}[${first + at}] is longer than the model's limit of ${ids.length} tokens`,
        );
      usage.tokens += ids.length;
      if (isCut) usage.truncated++;
    }
    onTokens?.(usage);
    return items;
  }
  return { names, weigh, prepare, signal: checkSignal(options?.signal) };
}

/** Checks a text, and gives its share of a window. */
export function weighText(text: unknown, name: () => string): number {
  if (typeof text !== 'string') throw wrongType(name(), 'a string', text);
  return weighTextOrIds(text, name);
}

/** The same where an array of token ids will do too. */
export function weighTextOrIds(text: unknown, name: () => string): number {
  if (typeof text !== 'string' && !Array.isArray(text)) throw wrongType(name(), 'a string', text);
  if (text.length > MAX_TEXT_LENGTH)
    throw new RangeError(expectation(`the length of ${name()}`, `at most ${MAX_TEXT_LENGTH}`, text.length));
  return Math.max(1 / WINDOW.texts, text.length / WINDOW.characters);
}
