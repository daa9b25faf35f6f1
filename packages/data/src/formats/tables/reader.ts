// Readers run in worker threads, so they read and decode without yielding.

import { readSync } from 'node:fs';
import { GpuError, isCount, messageOf } from '#support';
import type { DataFile } from '../data-file.js';
import { checkPresent } from '../header.js';
import type { ColumnBuilder } from './column-builder.js';
import type { Places } from './places.js';
import { type ColumnPlan, type FileColumn, type Schema, typeOf } from './schema.js';

/** The options of `openTable` that say how a text file is written. */
export interface Dialect {
  /** That of text files, as `TextDecoder` names it. @default 'utf-8' */
  encoding?: string | undefined;
  /** What separates the cells of CSV. @default the one of `,`, `;`, `|` and tab that gives its rows equal lengths */
  separator?: string | undefined;
  /** Whether the first row of CSV names the columns, or the names for a file that has no such row. @default true */
  header?: boolean | readonly string[] | undefined;
  /** How many rows of CSV lie above the header. Blank ones do not count. @default 0 */
  skipRows?: number | undefined;
  /** How many rows at the end of CSV are no data, such as one of totals. @default 0 */
  skipFooter?: number | undefined;
  /** What separates the thousands of numbers in CSV. @default none */
  thousands?: string | undefined;
  /** The decimal mark of CSV. @default '.' */
  decimal?: '.' | ',' | undefined;
  /** With `false`, quotes in CSV are ordinary characters. @default true */
  quotes?: boolean | undefined;
}

/** A file that is being read as a table. */
export interface TableFile extends DataFile {
  dialect: Dialect;
  /** For a large CSV file, which of its pieces is being read. */
  piece: number | undefined;
  /** Whether that piece's types are taken from its first rows. Reading it then fails if they prove wrong. */
  isGuessing: boolean;
  /** Tells how many of its bytes have been dealt with. It throws if the reading is to stop. */
  advance(position: number): void;
}

/** Starts the stored form of a column. */
export type Build = (plan: ColumnPlan) => ColumnBuilder;

/** One format's way to read a file. */
export interface TableReader {
  describe(): Schema | Promise<Schema>;
  /** Finds the columns that can be used as they lie in the file. */
  locate?(plans: readonly ColumnPlan[]): Places;
  /** Gives each row of these columns to their builders. */
  read(plans: readonly ColumnPlan[], build: Build): Promise<void>;
}

export function withRemedy(reason: string, remedy: string, option: string): GpuError {
  return new GpuError('BAD_DATA', reason, { remedy, option });
}

export function damaged(detail: string, cause?: unknown): Error {
  return new Error(`it is damaged: ${detail}`, cause === undefined ? undefined : { cause });
}

/** Runs a library's decoder, whose own errors do not say what it was decoding. */
export function decoding<T>(what: string, decode: () => T): T {
  try {
    return decode();
  } catch (cause) {
    throw damaged(`${what} cannot be decoded (${messageOf(cause)})`, cause);
  }
}

/** Part of a file, in memory of its own, so that a decoder cannot read past its end. */
export function readBytes(file: DataFile, what: string, position: number, length: number): Buffer {
  if (!isCount(position) || !isCount(length)) throw damaged(`${what} has no valid place`);
  checkPresent(what, position + length, file.size);
  const bytes = Buffer.allocUnsafeSlow(length);
  for (let done = 0; done < length; ) {
    const count = readSync(file.handle.fd, bytes, done, Math.min(length - done, 2 ** 30), position + done);
    if (count === 0) throw new Error('it shrank while it was being read');
    done += count;
  }
  return bytes;
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Finds each plan's column among those of the open file. */
export function pairUp<Column extends FileColumn>(
  plans: readonly ColumnPlan[],
  columns: readonly Column[],
): [ColumnPlan, Column][] {
  const byName = new Map(columns.map((column) => [column.name, column]));
  return plans.map((plan) => {
    const column = byName.get(plan.source.name);
    if (!column || typeOf(column) !== typeOf(plan.source))
      throw new Error('it changed while it was being read');
    return [plan, column];
  });
}

/** A big-endian integer of any size, in two's complement. */
export function signedOf(bytes: Uint8Array): bigint {
  return BigInt.asIntN(8 * bytes.length, BigInt(`0x0${Buffer.from(bytes).toString('hex')}`));
}
