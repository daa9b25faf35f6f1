// Decides what feeds each of a model's inputs.

import type { AnyField, AnyFields, Field, ListField } from 'gpu-streams/data';
import type { Model, TensorInfo } from 'gpu-streams/models';
import { named } from '../input.js';
import type { InferOptions } from '../options.js';

/** What feeds one of the model's inputs. */
export type Link = FieldLink | { kind: 'const'; port: TensorInfo; values: number[] };

export interface FieldLink {
  /** The input gets the values of the fields side by side, or of one list the mask of its padding, or its length. */
  kind: 'values' | 'mask' | 'length';
  port: TensorInfo;
  names: [string, ...string[]];
  /** That of the first name. */
  field: Field | ListField;
  isGuessed: boolean;
}

/** The fields and the constants that the options give, by input. */
export interface Choices {
  fields: Map<string, string[]>;
  constants: Map<string, number[]>;
  /** The first input that is no constant. */
  first: TensorInfo;
}

export const isNumeric = ({ dtype }: AnyField): boolean => dtype !== 'string' && dtype !== 'bytes';

/** A bare field in `--feed` is for the first input, unless that has its fields and the bare one follows another input's. */
export function choicesOf({ inputs }: Model, options: InferOptions): Choices {
  const check = (name: string) => {
    if (inputs.some((port) => port.name === name)) return name;
    throw new Error(`The model has no input ${name}, only ${inputs.map((port) => port.name).join(', ')}`);
  };
  const constants = new Map(options.const?.map(([name, values]) => [check(name), values]));
  const first = inputs.find(({ name }) => !constants.has(name));
  if (!first) throw new Error('The model takes no input');
  const entries = (options.feed ?? []).map(named);
  const isFirstFed = entries.some(([name], i) => name === first.name || (i === 0 && name === undefined));
  const fields = new Map<string, string[]>();
  let input = first.name;
  for (const [name, field] of entries) {
    input = check(name ?? (isFirstFed ? input : first.name));
    fields.set(input, [...(fields.get(input) ?? []), field]);
  }
  return { fields, constants, first };
}

/** The only numbers that could be meant for the first input. */
export function guessFirst({ shape }: TensorInfo, fields: AnyFields): string | undefined {
  const numeric = Object.entries(fields).filter(([, field]) => isNumeric(field));
  const alike = numeric.filter(
    ([, field]) => numeric.length === 1 || field.shape.length + 1 === shape?.length,
  );
  return alike.length === 1 ? alike[0]?.[0] : undefined;
}

export function unfed(port: TensorInfo, fields: AnyFields, wanted?: string): Error {
  const numeric = Object.keys(fields).filter((name) => isNumeric(fields[name] as AnyField));
  const listed = numeric.slice(0, 20).join(', ') || 'none';
  return new Error(
    `${wanted ? `There are no numbers named ${wanted} for` : 'Nothing feeds'} the model's input ${port.name}. ` +
      `Choose with --feed ${port.name}=FIELD,... among: ${listed}; or give --const ${port.name}=VALUE`,
  );
}

/**
 * An input takes what the options give it, or else the field of its own name. Failing that, the first input takes the
 * only field that could be meant, one with "mask" in its name takes the mask of that list, and token types are zeros.
 */
export function linkFields({ inputs }: Model, fields: AnyFields, choices: Choices, hasPad: boolean): Link[] {
  const fieldOf = (name: string) =>
    Object.hasOwn(fields, name) && isNumeric(fields[name] as AnyField) ? (fields[name] as Field) : undefined;
  let main: FieldLink | undefined;

  function link(port: TensorInfo): Link {
    const given = choices.fields.get(port.name) ?? (fieldOf(port.name) && [port.name]);
    const values =
      choices.constants.get(port.name) ?? (!given && port.name === 'token_type_ids' ? [0] : undefined);
    if (values) return { kind: 'const', port, values };
    const guess = main ? /mask/i.test(port.name) && `${main.names[0]}.mask` : guessFirst(port, fields);
    const names = (given ?? (guess ? [guess] : [])) as FieldLink['names'];
    const [, list = '', kind] = /^(.*)\.(mask|length)$/s.exec(names[0] ?? '') ?? [];
    const missing = names.find((name) => !fieldOf(name));
    const field = fieldOf(missing === undefined ? names[0] : list);
    const isOfList = field?.shape[0] === null || (hasPad && field?.shape.length === 1);
    if (field && missing === undefined) return { kind: 'values', port, names, field, isGuessed: !given };
    if (field && isOfList && names.length === 1)
      return { kind: kind as 'mask', port, names: [list], field, isGuessed: !given };
    if (field?.shape.length === 1 && kind === 'mask')
      throw alreadyPadded(list, port, `--const ${port.name}=1`);
    throw unfed(port, fields, given && missing);
  }

  main = link(choices.first) as FieldLink;
  return [main, ...inputs.filter((port) => port !== choices.first).map(link)];
}

export function alreadyPadded(name: string, { name: mask }: TensorInfo, ifUnpadded: string): Error {
  return new Error(
    `The rows of ${name} seem to be padded already, so their lengths do not tell the model's input ${mask}. ` +
      `Give the padding's value, as in --pad 0, or ${ifUnpadded} if no row is padded`,
  );
}
