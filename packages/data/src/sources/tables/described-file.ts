import { GpuError } from '#support';
import { type FilePath, showPath } from '../../formats/paths.js';
import type { FileColumn, Schema } from '../../formats/tables/schema.js';
import type { FoundFile } from './folders.js';

/** A file, or a piece of a large CSV file. */
export interface Part extends FoundFile {
  piece: number | undefined;
  isGuessing: boolean;
  bytes: number;
}

/** A part's schema, with its columns by name. */
export class DescribedFile {
  readonly path: FilePath;
  readonly part: Part;
  readonly schema: Schema;
  readonly columns = new Map<string, FileColumn>();

  /** `keyTypes` has the type of each key of a partitioned folder. */
  constructor(part: Part, schema: Schema, keyTypes: ReadonlyMap<string, FileColumn['item']>) {
    this.path = part.path;
    this.part = part;
    this.schema = schema;
    for (const column of schema.columns) {
      const isRepeated = this.columns.has(column.name);
      this.columns.set(column.name, isRepeated ? { ...column, fault: 'has the name of another' } : column);
    }
    for (const [name, item] of keyTypes)
      if (!this.columns.has(name))
        this.columns.set(name, { name, item, shape: [], constant: part.keys.get(name) ?? null });
  }

  /** In JSON, a key that no row has is null, and so is the member of an object that is always null. */
  column(name: string): FileColumn | undefined {
    return this.columns.get(name) ?? (this.schema.isInferred ? { name, item: 'null', shape: [] } : undefined);
  }

  refusal(why: string, [remedy, option]: string[] = []): GpuError {
    return new GpuError('BAD_DATA', `Cannot read ${showPath(this.path)}: ${why}`, {
      operation: 'openTable',
      remedy,
      option,
    });
  }
}
