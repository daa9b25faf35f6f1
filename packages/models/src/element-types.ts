import type { DType } from 'gpu-streams';
import { GpuError } from '#support';

/** An element type that both a buffer and a runtime have. */
export interface ElementType {
  dtype: DType;
  /** Its name in PyTorch. */
  name: string;
  /** Its number in `c10::ScalarType`. */
  pytorch: number;
  /** Its number in ONNX's `TensorProto.DataType`. */
  onnx: number;
}

/** The runtimes, as `model.format` names them. */
export type Format = 'pytorch' | 'onnx';

export const ELEMENT_TYPES: readonly ElementType[] = [
  { dtype: 'u8', name: 'uint8', pytorch: 0, onnx: 2 },
  { dtype: 'u8', name: 'bool', pytorch: 11, onnx: 9 },
  { dtype: 'i8', name: 'int8', pytorch: 1, onnx: 3 },
  { dtype: 'u16', name: 'uint16', pytorch: 27, onnx: 4 },
  { dtype: 'i16', name: 'int16', pytorch: 2, onnx: 5 },
  { dtype: 'u32', name: 'uint32', pytorch: 28, onnx: 12 },
  { dtype: 'i32', name: 'int32', pytorch: 3, onnx: 6 },
  { dtype: 'u64', name: 'uint64', pytorch: 29, onnx: 13 },
  { dtype: 'i64', name: 'int64', pytorch: 4, onnx: 7 },
  { dtype: 'f16', name: 'float16', pytorch: 5, onnx: 10 },
  { dtype: 'bf16', name: 'bfloat16', pytorch: 15, onnx: 16 },
  { dtype: 'f32', name: 'float32', pytorch: 6, onnx: 1 },
  { dtype: 'f64', name: 'float64', pytorch: 7, onnx: 11 },
];

export function elementTypeOf(format: Format, code: number): ElementType | undefined {
  return ELEMENT_TYPES.find((type) => type[format] === code);
}

/** Throws for a type that no buffer can hold. */
export function outputTypeOf(format: Format, code: number, name: string | undefined): ElementType {
  const type = elementTypeOf(format, code);
  if (type) return type;
  const message = `The model's output ${name} has the element type ${code}, which no buffer can hold`;
  throw new GpuError('UNSUPPORTED', message, { operation: 'run' });
}
