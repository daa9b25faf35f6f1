import { type DType, inContext, isObject } from '#support';
import type { ColumnBuilder } from './column-builder.js';
import { FOR_TYPES, FOR_VALUES, literalOf, numberOf, visitRows } from './json-rows.js';
import { JsonType } from './json-schema.js';
import type { TableFile, TableReader } from './reader.js';
import { type ColumnPlan, JSON_NUMBERS } from './schema.js';

/** Reads JSON Lines, which may be gzipped. It takes one pass to learn the types and another for the values. */
export function openJsonLines(file: TableFile): TableReader {
  return {
    async describe() {
      const type = new JsonType();
      for await (const _ of visitRows(file, FOR_TYPES, (row, line) => type.add(row, line)));
      return { columns: type.columns(), isInferred: true, classes: [] };
    },

    async read(plans, build) {
      const columns = plans.map((plan) => {
        const dtype = carrierOf(plan);
        return new JsonColumn(build(plan, dtype), dtype);
      });
      const addRow = (row: unknown, line: number) => {
        try {
          for (const column of columns) column.add(row, 0, 0);
        } catch (cause) {
          throw inContext('BAD_DATA', `line ${line}`, cause, 'openTable');
        }
      };
      for await (const _ of visitRows(file, FOR_VALUES, addRow)) {
        for (const { builder } of columns) if (builder.isFull) await builder.flush();
      }
    },
  };
}

function isFloat(dtype: string): boolean {
  return dtype.includes('f');
}

/** The dtype in which a column's numbers go to its builder. Doubles serve unless they would round an integer. */
function carrierOf({ source: { item, isWide }, field }: ColumnPlan): DType {
  if (!JSON_NUMBERS.includes(item)) return 'u8';
  return isWide && !isFloat(field.dtype) ? (item as DType) : 'f64';
}

/** Takes one column's values out of rows. */
class JsonColumn {
  readonly builder: ColumnBuilder;
  readonly #carrier: DType;
  readonly #keys: readonly string[];

  constructor(builder: ColumnBuilder, carrier: DType) {
    this.builder = builder;
    this.#carrier = carrier;
    this.#keys = builder.plan.source.keys ?? builder.plan.source.name.split('.');
  }

  /** `value` lies inside `depth` objects and `axis` lists. */
  add(value: unknown, depth: number, axis: number): void {
    const { builder } = this;
    const { source, field } = builder.plan;
    const key = this.#keys[depth];
    if (value === null) builder.addNull(axis);
    else if (Array.isArray(value) && axis < field.shape.length) {
      for (const item of value) this.add(item, depth, axis + 1);
      builder.endList(axis, value.length);
    } else if (key !== undefined && isObject(value) && !Array.isArray(value) && !literalOf(value)) {
      this.add(Object.hasOwn(value, key) ? value[key] : null, depth + 1, axis);
    } else if (source.item === 'null') throw builder.fault('is of another type', ' than in the other files');
    else if (typeof value === 'number') this.#addNumber(value);
    else if (typeof value === 'boolean') builder.addValue(Number(value));
    else if (typeof value === 'string') this.#addText(value);
    else this.#addNumber(numberOf(literalOf(value as Record<string, unknown>) as string));
  }

  #addText(text: string): void {
    if (/\p{Cs}/u.test(text))
      throw this.builder.fault('has half of a surrogate pair', ', which UTF-8 cannot hold');
    this.builder.addRow(text);
  }

  #addNumber(value: number | bigint): void {
    const { builder } = this;
    if (this.#carrier !== 'f64') {
      if (this.#carrier === 'u64' && value < 0)
        throw builder.fault(`has the value ${value}`, ', which does not fit u64');
      builder.addValue(BigInt(value));
    } else if (typeof value === 'number') builder.addValue(value);
    else {
      const { mayRound, field } = builder.plan;
      // biome-ignore lint/suspicious/noDoubleEquals: This compares a number and a bigint exactly.
      if (Number(value) != (value as unknown) && !(mayRound && isFloat(field.dtype)))
        throw builder.fault(
          `has the integer ${value}`,
          ", which the f64 of its other values cannot hold; as: 'f64' would round it",
        );
      builder.addValue(Number(value));
    }
  }
}
