import { GpuError } from '#support';
import { type FilePath, showPath } from '../../formats/paths.js';
import type { FileColumn, Schema } from '../../formats/tables/schema.js';

/** A file's schema, with its columns by name. */
export class DescribedFile {
  readonly path: FilePath;
  readonly schema: Schema;
  readonly columns = new Map<string, FileColumn>();

  constructor(path: FilePath, schema: Schema) {
    this.path = path;
    this.schema = schema;
    for (const column of schema.columns) {
      const isRepeated = this.columns.has(column.name);
      this.columns.set(column.name, isRepeated ? { ...column, fault: 'has the name of another' } : column);
    }
  }

  /** In JSON, a key that no row has is null, and so is the member of an object that is always null. */
  column(name: string): FileColumn | undefined {
    return this.columns.get(name) ?? (this.schema.isInferred ? { name, item: 'null', shape: [] } : undefined);
  }

  refusal(why: string): GpuError {
    return refusalOf(this.path, why);
  }
}

export function refusalOf(path: FilePath, why: string): GpuError {
  return new GpuError('BAD_DATA', `Cannot read ${showPath(path)}: ${why}`, { operation: 'openTable' });
}
