// Judges the types of a JSON file's columns from all of its values.

import { literalOf, numberOf } from './json-numbers.js';
import { tooDeep, type Unit } from './json-rows.js';
import { type FileColumn, JSON_NUMBERS, MAX_COLUMNS, MAX_NESTING } from './schema.js';

/** An object with more keys is a map, not a struct. Only the rows themselves may have as many as `MAX_COLUMNS`. */
const MAX_MEMBERS = 1024;

/** Indices into JSON_NUMBERS. */
const [INTEGER, UNSIGNED, FLOAT] = [0, 1, 2];

type Kind = 'null' | 'a boolean' | 'a number' | 'a string' | 'a list' | 'an object';

/** What has been seen at one place in the rows. */
export class JsonType {
  readonly #unit: Unit;
  readonly #maxMembers: number;
  readonly #places: { count: number };
  #kind: Kind = 'null';
  #firstLine = 0;
  #number = INTEGER;
  #isWide = false;
  #items: JsonType | undefined;
  readonly #members = new Map<string, JsonType>();
  #fault: string | undefined;

  /** `places` counts the types of one file, so that nested objects cannot multiply them without bound. */
  constructor(unit: Unit, maxMembers = MAX_COLUMNS, places = { count: 0 }) {
    this.#unit = unit;
    this.#maxMembers = maxMembers;
    this.#places = places;
  }

  /** `value` lies inside `depth` lists and objects. */
  add(value: unknown, line: number, depth: number): void {
    if (value === null || this.#fault) return;
    if (typeof value === 'number') this.#addNumber(Number.isSafeInteger(value) ? INTEGER : FLOAT, line);
    else if (typeof value === 'string') this.#addString(value, line);
    else if (typeof value === 'boolean') this.#expect('a boolean', line);
    else if (depth >= MAX_NESTING) throw tooDeep(`${this.#unit} ${line}`);
    else if (Array.isArray(value)) {
      this.#expect('a list', line);
      this.#items ??= this.#inner();
      for (const item of value) this.#items.add(item, line, depth + 1);
    } else this.#addObject(value as Record<string, unknown>, line, depth);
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

  #inner(): JsonType {
    if (++this.#places.count > 4 * MAX_COLUMNS)
      throw new Error(`its keys make columns past the limit of ${MAX_COLUMNS}`);
    return new JsonType(this.#unit, MAX_MEMBERS, this.#places);
  }

  #addString(text: string, line: number): void {
    const literal = literalOf(text);
    this.#isWide ||= literal !== undefined;
    if (literal === undefined) this.#expect('a string', line);
    else this.#addNumber(rankOf(numberOf(literal)), line);
  }

  #addObject(object: Record<string, unknown>, line: number, depth: number): void {
    this.#expect('an object', line);
    for (const key in object) {
      let member = this.#members.get(key);
      if (!member && this.#members.size === this.#maxMembers) {
        this.#fault = `has more than ${this.#maxMembers} different keys by ${this.#unit} ${line}`;
        return;
      }
      if (!member) {
        member = this.#inner();
        this.#members.set(key, member);
      }
      member.add(object[key], line, depth + 1);
    }
  }

  #addNumber(rank: number, line: number): void {
    this.#expect('a number', line);
    if (rank > this.#number) this.#number = rank;
  }

  #expect(kind: Kind, line: number): void {
    if (kind === this.#kind) return;
    if (this.#kind === 'null') [this.#kind, this.#firstLine] = [kind, line];
    else
      this.#fault = `has ${this.#kind} in ${this.#unit} ${this.#firstLine}, but ${kind} in ${this.#unit} ${line}`;
  }
}

/** An index into JSON_NUMBERS. */
export function rankOf(integer: number | bigint): number {
  if (typeof integer === 'number') return FLOAT;
  if (BigInt.asIntN(64, integer) === integer) return INTEGER;
  return BigInt.asUintN(64, integer) === integer ? UNSIGNED : FLOAT;
}
