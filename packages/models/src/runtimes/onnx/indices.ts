// Finds the indices that a graph looks up in tables of a known size. On CUDA, the runtime gives zeros for one that is
// out of range, or reads outside the table.

import { pace, show } from '#support';
import { elementTypeOf } from '../../element-types.js';
import { type IndexRange, narrowest } from '../../signature.js';
import { type Graph, INT32, INT64, type Node, type Tensor, type Value } from './proto.js';

/** Operators whose output holds every value of their first input, and no other. */
const KEEP_ALL = new Set([
  'Identity',
  'Reshape',
  'Flatten',
  'Squeeze',
  'Unsqueeze',
  'Transpose',
  'Expand',
  'Tile',
]);
/** Operators whose output holds some values of their first input, and no other. */
const KEEP_SOME = new Set(['Slice', 'Gather', 'Split']);
const KEEP_SHAPE = new Set(['Identity', 'Cast', 'DequantizeLinear']);
/** A longer constant is checked at each run, since reading it here would hold the event loop. */
const MAX_CONSTANT_LENGTH = 2 ** 16;

/** What is known of a value of the graph. */
interface Facts {
  /** A free axis is 0. */
  shape?: readonly number[] | undefined;
  /** The input whose values it holds, all of them. */
  input?: string | undefined;
  /** The constant that its values come from. */
  constant?: Tensor | undefined;
}

export interface Lookups {
  /** By the input's name. */
  inputs: Map<string, IndexRange>;
  /** Indices that the main graph computes, which only a run can show to be in range. */
  computed: (IndexRange & { value: string; what: string })[];
}

export async function findLookups(graph: Graph, outer?: ReadonlyMap<string, Facts>): Promise<Lookups> {
  const known = new Map(outer);
  for (const tensor of graph.initializers) known.set(tensor.name, factsOfConstant(tensor));
  for (const input of graph.inputs)
    known.set(input.name, outer ? {} : factsOfInput(input, known.get(input.name)));
  const found: Lookups = { inputs: new Map(), computed: [] };
  const limit = (input: string, range: IndexRange) =>
    found.inputs.set(input, narrowest([range, found.inputs.get(input) ?? range]) ?? range);

  for (const node of graph.nodes) {
    await pace();
    for (const { value, ...range } of lookupsOf(node, known)) {
      const { input, constant } = known.get(value) ?? {};
      if (input !== undefined) limit(input, range);
      else if (!constant || !isWithin(constant, range))
        found.computed.push({
          ...range,
          value,
          what: `the ${node.opType} ${show(node.name || node.output[0])}`,
        });
    }
    if (node.opType === 'If')
      for (const [input, range] of await limitsOfBranches(node, known)) limit(input, range);
    for (const output of node.output) known.set(output, factsOfOutput(node, known));
  }
  return found;
}

/** An index is wrong for an `If` only if it is wrong for both branches. */
async function limitsOfBranches({ subgraphs }: Node, known: ReadonlyMap<string, Facts>) {
  const [first, second] = await Promise.all(subgraphs.map((branch) => findLookups(branch, known)));
  return [...(first?.inputs ?? [])].flatMap(([input, { min, max }]): [string, IndexRange][] => {
    const other = second?.inputs.get(input);
    return other ? [[input, { min: Math.min(min, other.min), max: Math.max(max, other.max) }]] : [];
  });
}

function lookupsOf(node: Node, known: ReadonlyMap<string, Facts>): (IndexRange & { value: string })[] {
  const lookup = (indices: number, table: number, axis: number, countsBack: boolean) => {
    const value = node.input[indices];
    const size = known.get(node.input[table] ?? '')?.shape?.at(axis);
    return value && size && size > 0 ? [{ value, min: countsBack ? -size : 0, max: size - 1 }] : [];
  };
  switch (node.opType) {
    case 'Gather':
    case 'GatherElements':
    case 'ScatterElements':
      return lookup(1, 0, attributeOf(node, 'axis')?.i ?? 0, true);
    case 'GatherBlockQuantized':
      return lookup(1, 0, attributeOf(node, 'gather_axis')?.i ?? 0, true);
    case 'EmbedLayerNormalization':
      return [...lookup(0, 2, 0, false), ...lookup(1, 4, 0, false), ...lookup(8, 3, 0, false)];
    default:
      return [];
  }
}

function attributeOf({ attribute }: Node, wanted: string) {
  return attribute.find(({ name }) => name === wanted);
}

function factsOfConstant(constant: Tensor | undefined): Facts {
  return { shape: constant?.dims, constant };
}

/** An input that is also an initializer has a default value, which a run may replace. */
function factsOfInput({ name, type }: Value, byDefault: Facts | undefined): Facts {
  const { elemType = 0, shape } = type?.tensorType ?? {};
  const isInteger = /^[iu]/.test(elementTypeOf('onnx', elemType)?.dtype ?? '');
  const sizes = shape?.dim.map(({ dimValue = 0 }) => dimValue);
  return { shape: sizes ?? byDefault?.shape, input: isInteger ? name : undefined };
}

function factsOfOutput(node: Node, known: ReadonlyMap<string, Facts>): Facts {
  const { opType } = node;
  if (opType === 'Constant') return factsOfConstant(attributeOf(node, 'value')?.t);
  const first = known.get(node.input[0] ?? '') ?? {};
  const keepsAll =
    KEEP_ALL.has(opType) || (opType === 'Cast' && [INT32, INT64].includes(attributeOf(node, 'to')?.i ?? 0));
  return {
    shape: KEEP_SHAPE.has(opType) ? first.shape : undefined,
    input: keepsAll ? first.input : undefined,
    constant: keepsAll || KEEP_SOME.has(opType) ? first.constant : undefined,
  };
}

function isWithin({ dims, dataType, int64Data, rawData }: Tensor, { min, max }: IndexRange): boolean {
  const length = dims.reduce((product, size) => product * size, 1);
  const width = dataType === INT64 ? 8 : dataType === INT32 ? 4 : 0;
  const isRaw = width > 0 && rawData?.length === width * length;
  if (length > MAX_CONSTANT_LENGTH || (!isRaw && int64Data.length !== length)) return false;
  const values = isRaw
    ? new (width === 8 ? BigInt64Array : Int32Array)(Uint8Array.from(rawData).buffer)
    : int64Data;
  for (const value of values) if (value < min || value > max) return false;
  return true;
}
