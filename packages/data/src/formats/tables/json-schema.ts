// Judges the types of a JSON Lines file's columns from all of its values.

import { literalOf } from './json-rows.js';
import { type FileColumn, JSON_NUMBERS } from './schema.js';

/** An object with more keys is a map, not a struct. Only the rows themselves may have as many as `MAX_COLUMNS`. */
const MAX_MEMBERS = 1024;
const MAX_COLUMNS = 65_536;

/** Indices into JSON_NUMBERS. */
const [INTEGER, UNSIGNED, FLOAT] = [0, 1, 2];

type Kind = 'null' | 'a boolean' | 'a number' | 'a string' | 'a list' | 'an object';

/** What has been seen at one place in the rows. */
export class JsonType {
  readonly #maxMembers: number;
  #kind: Kind = 'null';
  #firstLine = 0;
  #number = INTEGER;
  #isWide = false;
  #items: JsonType | undefined;
  readonly #members = new Map<string, JsonType>();
  #fault: string | undefined;

  constructor(maxMembers = MAX_COLUMNS) {
    this.#maxMembers = maxMembers;
  }

  add(value: unknown, line: number): void {
    if (value === null || this.#fault) return;
    if (typeof value === 'number') this.#addNumber(Number.isSafeInteger(value) ? INTEGER : FLOAT, line);
    else if (typeof value === 'string') this.#expect('a string', line);
    else if (typeof value === 'boolean') this.#expect('a boolean', line);
    else if (Array.isArray(value)) {
      this.#expect('a list', line);
      this.#items ??= new JsonType(MAX_MEMBERS);
      for (const item of value) this.#items.add(item, line);
    } else this.#addObject(value as Record<string, unknown>, line);
  }

  /** The columns of the rows, if this is their type. */
  columns(): FileColumn[] {
    if (this.#fault) throw new Error(`it ${this.#fault}`);
    return [...this.#members].flatMap(([key, type]) => type.#columns([key], []));
  }

  #columns(keys: string[], shape: null[]): FileColumn[] {
    const column = (item: FileColumn['item']) => [
      { name: keys.join('.'), item, shape, keys, isWide: this.#isWide, fault: this.#fault },
    ];
    switch (this.#fault ? 'null' : this.#kind) {
      case 'null':
        return column('null');
      case 'a boolean':
        return column('bool');
      case 'a number':
        return column(JSON_NUMBERS[this.#number] as FileColumn['item']);
      case 'a string':
        return column('string');
      case 'a list':
        return (this.#items as JsonType).#columns(keys, [...shape, null]);
      case 'an object':
        return [...this.#members].flatMap(([key, type]) => type.#columns([...keys, key], shape));
    }
  }

  #addObject(object: Record<string, unknown>, line: number): void {
    const literal = literalOf(object);
    if (literal !== undefined) {
      const isInteger = /^-?\d+$/.test(literal);
      this.#isWide ||= isInteger;
      this.#addNumber(isInteger ? rankOf(BigInt(literal)) : FLOAT, line);
      return;
    }
    this.#expect('an object', line);
    for (const key in object) {
      let member = this.#members.get(key);
      if (!member) {
        member = new JsonType(MAX_MEMBERS);
        this.#members.set(key, member);
      }
      member.add(object[key], line);
    }
    if (this.#members.size > this.#maxMembers)
      this.#fault = `has more than ${this.#maxMembers} different keys by line ${line}`;
  }

  #addNumber(rank: number, line: number): void {
    this.#expect('a number', line);
    if (rank > this.#number) this.#number = rank;
  }

  #expect(kind: Kind, line: number): void {
    if (kind === this.#kind) return;
    if (this.#kind === 'null') [this.#kind, this.#firstLine] = [kind, line];
    else this.#fault = `has ${this.#kind} in line ${this.#firstLine}, but ${kind} in line ${line}`;
  }
}

function rankOf(integer: bigint): number {
  if (BigInt.asIntN(64, integer) === integer) return INTEGER;
  return BigInt.asUintN(64, integer) === integer ? UNSIGNED : FLOAT;
}
