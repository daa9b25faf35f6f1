// A tokeniser's thread. It keeps the library's tokeniser, and the ids of the words that it has met.

import { basename } from 'node:path';
import type { Tokenizer } from 'tokenizers';
import { messageOf, show } from '#support';
import { badData, unsupported } from '../folder/folder.js';
import { type Cuts, cutsOf } from './cuts.js';
import { readDefinition, type TokeniserFiles } from './definition.js';
import { lookUpIn } from './look-up.js';
import type { Slot, Templates } from './template.js';
import { type Encoded, type Frame, type LookUp, WordMemory } from './word-memory.js';

/** What the main thread needs to know of a tokeniser. */
export interface Description {
  cuts: Cuts;
  templates: Templates;
  /** One more than its highest id. */
  size: number;
}

export type Request = { texts: string[]; limit: number; frame: Frame } | { pieces: string[] } | 'describe';
export type Reply = Encoded | Awaited<ReturnType<LookUp>> | Description;

let opened: ReturnType<typeof open> | undefined;

export default async function answer({
  files,
  request,
}: {
  files: TokeniserFiles;
  request: Request;
}): Promise<Reply> {
  opened ??= open(files);
  const { memory, lookUp, describe } = await opened;
  if (request === 'describe') return describe();
  return 'pieces' in request
    ? lookUp(request.pieces)
    : memory.encode(request.texts, request.limit, request.frame);
}

async function open(files: TokeniserFiles) {
  const library = await import('tokenizers').catch((cause) => {
    throw unsupported(
      `the package tokenizers cannot be loaded (${show(messageOf(cause))})`,
      'Run "npm install tokenizers"',
    );
  });
  try {
    const definition = await readDefinition(files);
    const tokenizer = library.Tokenizer.fromString(JSON.stringify(definition));
    const cuts = cutsOf(definition);
    const size = Object.values(tokenizer.getVocab(true)).reduce((size, id) => Math.max(size, id + 1), 0);
    const lookUp = lookUpIn(tokenizer, cuts);
    const { model_input_names: inputs } = files.settings;
    const hasTypes = !Array.isArray(inputs) || inputs.includes('token_type_ids');
    const describe = async (): Promise<Description> => ({
      cuts,
      templates: {
        single: await templateOf(tokenizer, null),
        pair: (await templateOf(tokenizer, 'b')).map((slot) => (hasTypes ? slot : { ...slot, type: 0 })),
      },
      size,
    });
    return { memory: new WordMemory(cuts, lookUp), lookUp, describe };
  } catch (cause) {
    throw badData(`its ${basename(files.path)} is no tokeniser (${show(messageOf(cause))})`);
  }
}

/** Shown by an example, which works for every kind of post-processor. */
async function templateOf(tokenizer: Tokenizer, second: string | null): Promise<Slot[]> {
  const encoding = await tokenizer.encode('a', second);
  const [ids, types, texts] = [encoding.getIds(), encoding.getTypeIds(), encoding.getSequenceIds()];
  return ids.flatMap((id: number, at: number): Slot | [] => {
    const [text, type] = [texts[at], types[at] as number];
    if (text === undefined || text === null) return { id, type };
    return texts[at - 1] === text ? [] : { text: text as 0 | 1, type };
  });
}
