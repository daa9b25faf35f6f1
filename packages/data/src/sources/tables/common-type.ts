import { isDeepStrictEqual } from 'node:util';
import { isDType, MAX_AXES, show } from '#support';
import { showPath } from '../../formats/paths.js';
import { widest } from '../../formats/tables/csv-cells.js';
import { type FileColumn, JSON_NUMBERS, shapeOfTensor, typeOf } from '../../formats/tables/schema.js';
import type { DescribedFile } from './described-file.js';
import type { ColumnOptions } from './options.js';

interface Found {
  file: DescribedFile;
  column: FileColumn;
}

/** The type that stands for a column in all files, and a file in which it has that type. */
export function commonType(
  name: string,
  files: readonly DescribedFile[],
  { as, shape }: ColumnOptions,
): Found {
  const found = files.map((file) => {
    const column = file.column(name);
    if (!column) {
      const other = files.find(({ columns }) => columns.has(name)) as DescribedFile;
      throw file.refusal(`it has no column ${show(name)}, but ${showPath(other.path)} has`);
    }
    const isKeptAsText = as === 'string' && column.remedy !== undefined;
    if (column.fault && !isKeptAsText)
      throw file.refusal(`column ${show(name)} ${column.fault}`, column.remedy);
    return { file, column };
  });
  if (found.every(({ column }) => column.cell !== undefined)) return found.reduce(joinCells);

  const breadth = ({ item, shape }: FileColumn) =>
    item === 'null' ? shape.length : MAX_AXES + 1 + JSON_NUMBERS.indexOf(item);
  const common = found.reduce((a, b) => (breadth(b.column) > breadth(a.column) ? b : a));
  const wanted = common.column;
  const isNumeric = ({ item }: FileColumn) => isDType(item) || item === 'bool';
  const meaningOf = ({ unit, tensor, scale }: FileColumn) => [
    unit,
    tensor && shapeOfTensor(tensor),
    !as && scale,
  ];
  for (const { file, column } of found) {
    const isWidened =
      file.schema.isInferred && common.file.schema.isInferred && isDType(column.item) && isDType(wanted.item);
    const isItemAlike =
      column.item === wanted.item || isWidened || (as && isNumeric(column) && isNumeric(wanted));
    const isShapeAlike = shape
      ? column.shape.length === wanted.shape.length
      : isDeepStrictEqual(column.shape, wanted.shape);
    const isAlike = isItemAlike && isShapeAlike && isDeepStrictEqual(meaningOf(column), meaningOf(wanted));
    if (column.item === 'null' ? column.shape.length > wanted.shape.length : !isAlike)
      throw file.refusal(
        `column ${show(name)} is ${typeOf(column)}, but in ${showPath(common.file.path)} it is ${typeOf(wanted)}`,
      );
  }
  return common;
}

/** CSV files and their pieces give the type that all their cells would give in one. */
function joinCells({ file, column: a }: Found, { column: b }: Found): Found {
  const column = {
    ...a,
    item: widest(a.item, b.item),
    isWide: a.isWide || b.isWide,
    hasGaps: a.hasGaps || b.hasGaps,
  };
  return { file, column };
}
