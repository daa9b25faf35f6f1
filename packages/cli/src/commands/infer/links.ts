import type { AnyFields, Field, ListField } from 'gpu-streams/data';
import type { Model, TensorInfo } from 'gpu-streams/models';

/** Which field feeds one of the model's inputs. */
export interface Link {
  port: TensorInfo;
  name: string;
  /** The input gets the mask of the field's padding, and not its values. */
  isMask: boolean;
  field: Field | ListField;
}

/** Splits `NAME=VALUE`. */
export function named(text: string): [name: string | undefined, value: string] {
  const [, name, value = text] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  return [name, value];
}

/** The fields that `--feed` names, by input. */
export function parseFeeds({ inputs }: Model, feeds: string[] = []): Map<string, string> {
  const names = inputs.map(({ name }) => name);
  return new Map(
    feeds.map(named).map(([name = names[0] as string, field]) => {
      if (!names.includes(name)) throw new Error(`The model has no input ${name}, only ${names.join(', ')}`);
      return [name, field];
    }),
  );
}

/**
 * An input takes the field that `--feed` names, or else the one of its own name. Failing that, the first input takes
 * the only field that could be meant, and one with "mask" in its name takes the mask of that field.
 */
export function linkFields({ inputs }: Model, all: AnyFields, chosen: Map<string, string>): Link[] {
  const numeric = Object.entries(all).filter(([, { dtype }]) => dtype !== 'string' && dtype !== 'bytes');
  const fields = new Map(numeric as [string, Link['field']][]);
  const links: Link[] = [];

  function guess({ name, shape }: TensorInfo): string | undefined {
    if (fields.has(name)) return name;
    if (links[0]) return /mask/i.test(name) ? `${links[0].name}.mask` : undefined;
    const alike = numeric.filter(
      ([, field]) => fields.size === 1 || field.shape.length + 1 === shape?.length,
    );
    return alike.length === 1 ? alike[0]?.[0] : undefined;
  }

  for (const port of inputs) {
    const name = chosen.get(port.name) ?? guess(port) ?? port.name;
    const field = fields.get(name);
    const list = name.replace(/\.mask$/, '');
    if (field) links.push({ port, name, isMask: false, field });
    else if (fields.get(list)?.shape[0] === null)
      links.push({ port, name: list, isMask: true, field: { dtype: 'u8', shape: [null] } });
    else {
      const fault = chosen.has(port.name) ? `There are no numbers named ${name} for` : 'Nothing feeds';
      const remedy = `Choose with --feed ${port.name}=FIELD among: ${[...fields.keys()].join(', ') || 'none'}`;
      throw new Error(`${fault} the model's input ${port.name}. ${remedy}`);
    }
  }
  return links;
}

export const isFloat = (dtype: string) => dtype.includes('f');
