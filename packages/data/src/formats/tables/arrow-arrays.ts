// Gives each array of a batch its buffers, which the batch lists in the order of the schema.

import {
  type DataType,
  type Field,
  type RecordBatch,
  type Schema,
  Type,
  UnionMode,
  Version,
} from '@uwdata/flechette';
import { isCount } from '#support';
import type { DataFile } from '../data-file.js';
import { ArrowBuffer } from './arrow-buffer.js';
import type { Message } from './arrow-messages.js';
import { ARROW_CODECS } from './codecs.js';
import { damaged } from './reader.js';

/** The values of one field, or of a part of one, in one batch. */
export interface ArrowArray {
  type: DataType;
  length: number;
  /** A bit for each value, if any is null. */
  validity: ArrowBuffer | undefined;
  /** The buffers after the validity's. */
  buffers: ArrowBuffer[];
  /** For an array of indices, these are the pieces of its dictionary. */
  children: ArrowArray[];
}

/** A batch, as a struct whose members are its fields. */
export interface ArrowBatch extends ArrowArray {
  isCompressed: boolean;
  /** Where it ends in the file. */
  end: number;
}

/** The batches that have rows. */
export function* batchesOf(
  file: DataFile,
  schema: Schema,
  messages: Iterable<Message>,
): Generator<ArrowBatch> {
  const valueTypes = new Map(dictionaryTypes(schema.fields));
  const dictionaries = new Map<number, ArrowArray[]>();

  function arraysOf(types: DataType[], batch: RecordBatch, message: Message): ArrowArray[] {
    const { compression } = batch;
    const codec = compression?.method === 0 ? ARROW_CODECS[compression.codec] : undefined;
    if (compression && !codec) throw new Error('it is compressed with an unknown codec');
    if (compression && (schema.version ?? 0) < Version.V5) throw damaged('it is too old to be compressed');
    const [nodes, regions, variadic] = [
      batch.nodes.values(),
      batch.regions.values(),
      batch.variadic.values(),
    ];
    const misfit = () => damaged(`the batch at byte ${message.start} does not fit the schema`);

    function nextBuffer(): ArrowBuffer {
      const { offset = -1, length = -1 } = regions.next().value ?? {};
      if (offset < 0 || length < 0 || message.start + offset + length > message.end) throw misfit();
      return new ArrowBuffer(file, message.start + offset, length, codec, message.dictionary !== undefined);
    }

    function nextArray(type: DataType): ArrowArray {
      const { length, nullCount } = nodes.next().value ?? {};
      if (!isCount(length)) throw misfit();
      const validity = hasValidity(type, schema) ? nextBuffer() : undefined;
      const isView = type.typeId === Type.Utf8View || type.typeId === Type.BinaryView;
      const count = bufferCount(type) + (isView ? (variadic.next().value ?? Infinity) : 0);
      const buffers: ArrowBuffer[] = [];
      while (buffers.length < count) buffers.push(nextBuffer());
      const children =
        type.typeId === Type.Dictionary
          ? (dictionaries.get(type.id) ?? [])
          : childrenOf(type).map((child) => nextArray(child.type));
      return { type, length, validity: nullCount === 0 ? undefined : validity, buffers, children };
    }

    const arrays = types.map(nextArray);
    if (!nodes.next().done || !regions.next().done) throw misfit();
    if (arrays.some(({ length }) => length !== batch.length)) throw misfit();
    return arrays;
  }

  const type: DataType = { typeId: Type.Struct, children: schema.fields };
  const fieldTypes = schema.fields.map((field) => field.type);
  for (const message of messages) {
    const { dictionary, batch, end } = message;
    const valueType = dictionary && valueTypes.get(dictionary.id);
    if (dictionary?.data && valueType) {
      const earlier = (dictionary.isDelta && dictionaries.get(dictionary.id)) || [];
      dictionaries.set(dictionary.id, [...earlier, ...arraysOf([valueType], dictionary.data, message)]);
    } else if (batch) {
      const children = arraysOf(fieldTypes, batch, message);
      const { length = 0, compression } = batch;
      if (length > 0)
        yield {
          type,
          length,
          validity: undefined,
          buffers: [],
          children,
          isCompressed: Boolean(compression),
          end,
        };
    } else {
      throw damaged(`the message before byte ${message.start} does not belong to its schema`);
    }
  }
}

function childrenOf(type: DataType): readonly Field[] {
  return 'children' in type ? type.children : [];
}

function dictionaryTypes(fields: readonly Field[]): [id: number, values: DataType][] {
  return fields.flatMap(({ type }) =>
    type.typeId === Type.Dictionary
      ? [[type.id, type.dictionary], ...dictionaryTypes(childrenOf(type.dictionary))]
      : dictionaryTypes(childrenOf(type)),
  );
}

function hasValidity({ typeId }: DataType, { version = 0 }: Schema): boolean {
  return typeId === Type.Union ? version < Version.V5 : typeId !== Type.Null && typeId !== Type.RunEndEncoded;
}

/** Not counting the validity, nor the buffers that views point into. */
function bufferCount(type: DataType): number {
  switch (type.typeId) {
    case Type.Null:
    case Type.Struct:
    case Type.FixedSizeList:
    case Type.RunEndEncoded:
      return 0;
    case Type.Utf8:
    case Type.LargeUtf8:
    case Type.Binary:
    case Type.LargeBinary:
    case Type.ListView:
    case Type.LargeListView:
      return 2;
    case Type.Union:
      return type.mode === UnionMode.Dense ? 2 : 1;
    default:
      return 1;
  }
}

/** The dtype of an array's offsets, if it has any. */
export function offsetsOf(type: DataType): 'i32' | 'i64' | undefined {
  return 'offsets' in type ? (type.offsets === Int32Array ? 'i32' : 'i64') : undefined;
}
