import { pathToFileURL } from 'node:url';
import {
  type ArrayOf,
  assertInternal,
  checkOptions,
  type DType,
  type Internal,
  printAs,
  wrongType,
} from '#support';
import { checkPath, isOnePath } from '../formats/paths.js';
import {
  type AnyField,
  type AnyFields,
  describeFields,
  type Fields,
  type TextListField,
} from '../storage/fields.js';
import type { Dataset } from './dataset.js';
import { checkFields } from './samples/sample.js';

/** What a sample has for a field of each dtype. */
type SampleValues = { [D in DType]: ArrayOf<D> } & { string: string; bytes: Uint8Array };

/** What one sample holds for a field. */
type SampleValue<F extends AnyField> = F extends TextListField ? string[] : SampleValues[F['dtype']];

/** One sample of a data set: a typed array or a string for each field. */
export type SampleOf<F extends AnyFields> = { -readonly [Name in keyof F]: SampleValue<F[Name]> };

/** What the function of `dataset.map` is told about a sample. */
export interface MapContext {
  /** The sample's index in the data set. */
  index: number;
  /** The loader's epoch, from 0. */
  epoch: number;
  /** Like `Math.random`, but its numbers depend only on the loader's seed, the epoch and the index. */
  random(): number;
}

/** Makes a sample for the loader of one from a data set, whose arrays it may change and return. */
export type MapFunction<F extends AnyFields = Fields, Sample extends object = object> = (
  sample: SampleOf<F>,
  context: MapContext,
) => Sample | PromiseLike<Sample>;

/** The options of `dataset.map`. */
export interface MapOptions<F extends AnyFields = Fields> {
  /** The fields of the samples that the function returns. @default those of the data set */
  fields?: F;
}

/** A data set with a function to apply to each sample, as a source for a loader. `dataset.map` makes one. */
export class MappedDataset<F extends AnyFields = Fields, Sample extends object = object> {
  /** The number of samples. */
  readonly length: number;
  /** The dtype and shape of each field of a sample that the function returns. */
  readonly fields: F;
  /** @internal */
  readonly dataset: Dataset<AnyFields>;
  /** @internal A module is given by its URL. */
  readonly transform: MapFunction<AnyFields> | string;
  /** Only for the compiler, which learns from it what `collate` gets. */
  declare protected readonly sample?: Sample;

  /** @internal */
  constructor(key: Internal, dataset: Dataset<AnyFields>, transform: unknown, options: MapOptions<F>) {
    assertInternal(key, 'MappedDataset', 'dataset.map');
    checkOptions('map', options, ['fields']);
    this.length = dataset.length;
    this.fields = checkFields(options.fields ?? dataset.fields) as F;
    this.dataset = dataset;
    this.transform =
      typeof transform === 'function' ? (transform as MapFunction<AnyFields>) : moduleUrl(transform);
  }
}

printAs(MappedDataset, ({ length, fields }) => `${length} samples of ${describeFields(fields)}`);

function moduleUrl(module: unknown): string {
  if (!isOnePath(module)) throw wrongType('transform', "a function, or a module's URL or path", module);
  const isUrl = module instanceof URL || (typeof module === 'string' && /^(file|data):/.test(module));
  return isUrl ? String(module) : pathToFileURL(checkPath('transform', module).toString()).href;
}
