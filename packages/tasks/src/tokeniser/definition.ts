// What a tokeniser's files define, in the form of tokenizer.json, with the changes that transformers makes to that.

import { isObject } from '#support';
import { badData, type Folder, readText, requireOneOf, type Settings } from '../folder/folder.js';

/** A normaliser or a pre-tokeniser. */
export interface Step {
  type: string;
  normalizers?: Step[];
  pretokenizers?: Step[];
  [setting: string]: unknown;
}

export interface AddedToken {
  id: number;
  content: string;
  single_word?: boolean;
  lstrip?: boolean;
  rstrip?: boolean;
  normalized?: boolean;
  special?: boolean;
}

export interface Definition {
  added_tokens: AddedToken[];
  normalizer: Step | null;
  pre_tokenizer: Step | null;
  model: { dropout?: number | null };
  post_processor: unknown;
  truncation?: null;
  padding?: null;
}

/** All that a thread needs to make a tokeniser. The large files are read only there. */
export interface TokeniserFiles {
  /** tokenizer.json, or else vocab.txt. */
  path: string;
  isVocabulary: boolean;
  /** tokenizer_config.json. */
  settings: Settings;
  /** The ids of added_tokens.json, by token. */
  added: Settings;
  /** Whether sentence-transformers lowers the case first. */
  lowerCase: boolean;
}

export async function findTokeniser(folder: Folder, lowerCase: boolean): Promise<TokeniserFiles> {
  const settings = await folder.settings('tokenizer_config.json');
  requireOneOf(settings, 'truncation_side', 'right');
  requireOneOf(settings, 'split_special_tokens', false);
  const path = await folder.find('tokenizer.json');
  if (path) return { path, isVocabulary: false, settings, added: {}, lowerCase };

  const vocabulary = await folder.find('vocab.txt');
  if (!vocabulary)
    throw badData(`${folder.lacks} tokenizer.json`, "Save one with transformers' tokenizer.save_pretrained");
  requireOneOf(
    settings,
    'tokenizer_class',
    ...['Bert', 'DistilBert', 'Electra'].flatMap((name) => [`${name}Tokenizer`, `${name}TokenizerFast`]),
  );
  return {
    path: vocabulary,
    isVocabulary: true,
    settings,
    added: await folder.settings('added_tokens.json'),
    lowerCase,
  };
}

export async function readDefinition(files: TokeniserFiles): Promise<Definition> {
  const text = await readText(files.path);
  const definition: Definition = files.isVocabulary ? fromVocabulary(text, files) : JSON.parse(text);
  // The generic classes take tokenizer.json as it is.
  if (!/^(PreTrainedTokenizer|TokenizersBackend)/.test(String(files.settings.tokenizer_class)))
    override(definition, files.settings);
  const { normalizer } = definition;
  if (files.lowerCase && !stepsOf(normalizer).some(({ type }) => type === 'Lowercase'))
    definition.normalizer = {
      type: 'Sequence',
      normalizers: [{ type: 'Lowercase' }, ...stepsOf(normalizer)],
    };
  return { ...definition, added_tokens: definition.added_tokens ?? [], truncation: null, padding: null };
}

export function stepsOf(step: Step | null | undefined): Step[] {
  if (step?.type !== 'Sequence') return step ? [step] : [];
  return (step.normalizers ?? step.pretokenizers ?? []).flatMap(stepsOf);
}

function override({ normalizer, pre_tokenizer }: Definition, settings: Settings): void {
  const copy = (step: Step | null, type: string, from: string, to = from) => {
    if (step?.type === type && settings[from] !== undefined) step[to] = settings[from];
  };
  copy(normalizer, 'BertNormalizer', 'do_lower_case', 'lowercase');
  copy(normalizer, 'BertNormalizer', 'strip_accents');
  copy(normalizer, 'BertNormalizer', 'tokenize_chinese_chars', 'handle_chinese_chars');
  copy(pre_tokenizer, 'ByteLevel', 'add_prefix_space');
}

/** BERT's tokeniser, for a file with one token a line. */
function fromVocabulary(text: string, { settings, added }: TokeniserFiles): Definition {
  const ids = new Map(
    text
      .replace(/\r?\n$/, '')
      .split(/\r?\n/)
      .map((token, id) => [token, id]),
  );
  const special = (role: string): AddedToken => {
    const named = settings[`${role}_token`] ?? `[${role.toUpperCase()}]`;
    const content = String(isObject(named) ? named.content : named);
    return { id: ids.get(content) ?? -1, content, normalized: false, special: true };
  };
  const [unknown, first, separator] = ['unk', 'cls', 'sep'].map(special) as [
    AddedToken,
    AddedToken,
    AddedToken,
  ];
  for (const { id, content } of [unknown, first, separator])
    if (id < 0) throw new Error(`it lacks the token ${content}`);
  const tokens = [
    ...Object.entries(added).map(([content, id]) => ({ id: Number(id), content })),
    ...[unknown, first, separator, special('pad'), special('mask')].filter(({ id }) => id >= 0),
    ...Object.entries(settings.added_tokens_decoder ?? {}).map(
      ([id, token]): AddedToken => ({ ...token, id: Number(id) }),
    ),
  ];
  const defaults = { single_word: false, lstrip: false, rstrip: false, normalized: true, special: false };
  const model = {
    type: 'WordPiece',
    unk_token: unknown.content,
    continuing_subword_prefix: '##',
    max_input_chars_per_word: 100,
  };
  return {
    added_tokens: [...new Map(tokens.map((token) => [token.id, { ...defaults, ...token }])).values()].sort(
      (a, b) => a.id - b.id,
    ),
    normalizer: {
      type: 'BertNormalizer',
      clean_text: true,
      handle_chinese_chars: true,
      strip_accents: null,
      lowercase: true,
    },
    pre_tokenizer: { type: 'BertPreTokenizer' },
    model: { ...model, vocab: Object.fromEntries(ids) } as Definition['model'],
    post_processor: {
      type: 'BertProcessing',
      sep: [separator.content, separator.id],
      cls: [first.content, first.id],
    },
  };
}
