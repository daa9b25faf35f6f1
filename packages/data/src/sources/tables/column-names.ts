import { show } from '#support';
import type { DescribedFile } from './described-file.js';

/** How many names an error lists. */
const LISTED_NAMES = 20;

/** The names of the columns of all files, and of the structs that hold them. */
export class ColumnNames {
  readonly all: string[];
  readonly #first: DescribedFile;
  /** The columns that each name stands for. */
  readonly #meanings = new Map<string, string[]>();

  constructor(files: readonly DescribedFile[]) {
    this.#first = files[0] as DescribedFile;
    const isTyped = new Map<string, boolean>();
    for (const { columns } of files) {
      for (const { name, item, fault } of columns.values())
        isTyped.set(name, isTyped.get(name) || item !== 'null' || fault !== undefined);
    }
    const structs = new Set([...isTyped.keys()].flatMap(structsAround));
    // An object that is always null in one file is no column if it has members in another.
    this.all = [...isTyped.keys()].filter((name) => isTyped.get(name) || !structs.has(name));
    for (const struct of structs) this.#meanings.set(struct, []);
    for (const name of this.all)
      for (const struct of structsAround(name)) this.#meanings.get(struct)?.push(name);
    for (const name of this.all) this.#meanings.set(name, [name]);
  }

  /** Gives each column the value of an option's entry for it, or else that for the nearest struct around it. */
  expand<Value>(entries: ReadonlyMap<string, Value>): Map<string, Value> {
    const expanded = new Map<string, Value>();
    for (const name of entries.keys()) {
      for (const column of this.#meanings.get(name) ?? this.#refuse(name)) {
        const nearest = [...structsAround(column), column].findLast((other) => entries.has(other));
        expanded.set(column, entries.get(nearest as string) as Value);
      }
    }
    return expanded;
  }

  #refuse(name: string): never {
    const listed = this.all.slice(0, LISTED_NAMES).map(show);
    if (this.all.length > LISTED_NAMES) listed.push('...');
    throw this.#first.refusal(`it has no column ${show(name)}, only ${listed.join(', ')}`);
  }
}

/** From the outside in. */
function structsAround(name: string): string[] {
  return Array.from(name.matchAll(/\./g), ({ index }) => name.slice(0, index));
}
