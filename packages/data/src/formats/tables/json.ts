import { inContext, isObject } from '#support';
import type { ColumnBuilder } from './column-builder.js';
import { FOR_TYPES, FOR_VALUES, literalOf, numberOf } from './json-numbers.js';
import { type Row, visitRows } from './json-rows.js';
import { JsonType } from './json-schema.js';
import type { TableFile, TableReader } from './reader.js';

/** Reads JSON Lines, or a JSON array of records. It takes one pass to learn the types and another for the values. */
export function openJson(file: TableFile, start: string): TableReader {
  const unit = /^\s*\[/.test(start) ? 'record' : 'line';
  return {
    async describe() {
      const type = new JsonType(unit);
      let rows = 0;
      let first: Row | undefined;
      const add = (row: Row, place: number) => {
        first = rows++ === 0 ? row : undefined;
        type.add(row, place, 0);
      };
      try {
        for await (const _ of visitRows(file, unit, FOR_TYPES, add));
      } catch (error) {
        throw rows === 0 && /^\s*\{\s*"[^"]*"\s*:\s*\{\s*"0"\s*:/.test(start) ? notByRows() : error;
      }
      if (first && unit === 'line' && isWholeFrame(first, /\.json(\.gz)?$/i.test(`${file.path}`)))
        throw notByRows();
      return { columns: type.columns(), rows, isInferred: true, classes: [] };
    },

    async read(plans, build) {
      const columns = plans.map((plan) => new JsonColumn(build(plan)));
      const addRow = (row: Row, place: number) => {
        try {
          for (const column of columns) column.add(row, 0, 0);
        } catch (cause) {
          throw inContext('BAD_DATA', `${unit} ${place}`, cause, 'openTable');
        }
      };
      for await (const _ of visitRows(file, unit, FOR_VALUES, addRow)) {
        for (const { builder } of columns) if (builder.isFull) await builder.flush();
      }
    },
  };
}

function notByRows(): Error {
  return new Error(
    "it is one object for a whole table, as pandas' to_json writes it by columns; save it with orient='records'",
  );
}

/** Whether a file's only row is in one of the forms in which pandas writes a whole table. */
function isWholeFrame(row: Row, isNamedJson: boolean): boolean {
  if (Array.isArray(row.data) && (Array.isArray(row.columns) || isObject(row.schema))) return true;
  const keys = Object.values(row).map((value) =>
    isObject(value) && !Array.isArray(value) ? Object.keys(value).join() : '',
  );
  const [first = ''] = keys;
  return first !== '' && keys.every((each) => each === first) && (isNamedJson || !/[^\d,]/.test(first));
}

/** Takes one column's values out of rows. */
class JsonColumn {
  readonly builder: ColumnBuilder;
  readonly #keys: readonly string[];

  constructor(builder: ColumnBuilder) {
    this.builder = builder;
    this.#keys = builder.plan.source.keys ?? builder.plan.source.name.split('.');
  }

  /** `value` lies inside `depth` objects and `axis` lists. */
  add(value: unknown, depth: number, axis: number): void {
    const { builder } = this;
    const { source, lists } = builder.plan;
    const key = this.#keys[depth];
    if (builder.failure) return;
    if (value === null) builder.addNull(axis);
    else if (Array.isArray(value) && axis < lists.length) {
      for (const item of value) this.add(item, depth, axis + 1);
      builder.endList(axis, value.length);
    } else if (key !== undefined && isObject(value) && !Array.isArray(value)) {
      this.add(Object.hasOwn(value, key) ? value[key] : null, depth + 1, axis);
    } else if (source.item === 'null') builder.refuse('is of another type', ' than in the other files');
    else if (typeof value === 'string') this.#addString(value);
    else builder.addNumber(Number(value));
  }

  #addString(text: string): void {
    const literal = literalOf(text);
    if (literal !== undefined) this.builder.addNumber(numberOf(literal));
    else if (/\p{Cs}/u.test(text))
      this.builder.refuse('has half of a surrogate pair', ', which UTF-8 cannot hold');
    else this.builder.addText(text);
  }
}
