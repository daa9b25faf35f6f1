import { type DType, isObject, messageOf } from '#support';
import type { ColumnBuilder } from './column-builder.js';
import { FOR_TYPES, FOR_VALUES, literalOf, visitRows } from './json-rows.js';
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
          throw new Error(`in line ${line}, ${messageOf(cause)}`, { cause });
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
    if (typeof value === 'number') this.#addNumber(value);
    else if (typeof value === 'boolean') builder.addValue(Number(value));
    else if (typeof value === 'string') {
      if (/\p{Cs}/u.test(value))
        throw builder.fault('has half of a surrogate pair', ', which UTF-8 cannot hold');
      builder.addRow(value);
    } else if (Array.isArray(value)) {
      for (const item of value) this.add(item, depth, axis + 1);
      builder.endList(axis, value.length);
    } else if (!isObject(value)) builder.addNull(axis);
    else {
      const key = this.#keys[depth];
      if (key === undefined) this.#addNumber(literalOf(value) as number | bigint);
      else this.add(Object.hasOwn(value, key) ? value[key] : null, depth + 1, axis);
    }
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
