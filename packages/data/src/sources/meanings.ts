import { GpuError } from '#support';
import type { TimeUnit } from '../storage/fields.js';

/** Why a table's column cannot be read. It is plain data, so that it can be stored, and sent to a thread. */
export type ColumnFault = Pick<GpuError, 'reason'> & Partial<Pick<GpuError, 'remedy' | 'option'>>;

/** What a data set's fields stand for, which its views keep. */
export interface Meanings {
  /** The field `image` is decoded from pictures. */
  readonly hasPictures?: boolean;
  /** For each field of labels that have names, those names. */
  readonly classes: ReadonlyMap<string, readonly string[]>;
  readonly units?: ReadonlyMap<string, TimeUnit>;
  /** The columns of a table that are no fields. */
  readonly unreadable?: ReadonlyMap<string, ColumnFault>;
}

export function errorOfColumn({ reason, remedy, option }: ColumnFault): GpuError {
  return new GpuError('BAD_DATA', reason, { operation: 'openTable', remedy, option });
}

export function checkReadable({ unreadable }: Pick<Meanings, 'unreadable'>, name: string): void {
  const fault = unreadable?.get(name);
  if (fault) throw errorOfColumn(fault);
}

/** Makes a sample or a batch throw the cause, and not give undefined, when it is asked for an unreadable column. */
export function guardUnreadable<T extends object>(record: T, unreadable: Meanings['unreadable']): T {
  for (const name of unreadable?.keys() ?? []) {
    const set = (value: unknown) =>
      Object.defineProperty(record, name, { value, writable: true, enumerable: true });
    Object.defineProperty(record, name, {
      configurable: true,
      get: () => checkReadable({ unreadable }, name),
      set,
    });
  }
  return record;
}
