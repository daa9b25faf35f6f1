// The few fields of onnx.proto that we read or write. Weights stay views of the file's bytes.

import protobuf from 'protobufjs';
import { pace } from '#support';

/** Messages that can be many or large are declared as bytes, so that they are decoded one at a time. */
const { root } = protobuf.parse(`
  syntax = "proto2";
  message Model {
    optional int64 ir_version = 1; optional bytes graph = 7; repeated Opset opset_import = 8; repeated bytes functions = 25;
  }
  message Opset { optional string domain = 1; optional int64 version = 2; }
  message Function { repeated bytes node = 7; }
  message Graph {
    repeated bytes node = 1; optional string name = 2; repeated bytes initializer = 5;
    repeated Value input = 11; repeated Value output = 12;
  }
  message Node {
    repeated string input = 1; repeated string output = 2; optional string name = 3; optional string op_type = 4;
    repeated Attribute attribute = 5; optional string domain = 7;
  }
  message Attribute {
    optional string name = 1; optional float f = 2; optional int64 i = 3; optional Tensor t = 5; optional bytes g = 6;
    optional int32 type = 20;
  }
  message Tensor {
    repeated int64 dims = 1; optional int32 data_type = 2; repeated int64 int64_data = 7; optional string name = 8;
    optional bytes raw_data = 9; repeated Entry external_data = 13; optional int32 data_location = 14;
  }
  message Entry { optional string key = 1; optional string value = 2; }
  message Value { optional string name = 1; optional Type type = 2; }
  message Type { optional TensorType tensor_type = 1; }
  message TensorType { optional int32 elem_type = 1; optional Shape shape = 2; }
  message Shape { repeated Dimension dim = 1; }
  message Dimension { optional int64 dim_value = 1; optional string dim_param = 2; }
`);

export const INT32 = 6;
export const INT64 = 7;
const INT_ATTRIBUTE = 2;

export interface Tensor {
  name: string;
  dims: number[];
  dataType: number;
  int64Data: number[];
  rawData?: Uint8Array;
  externalData: { key: string; value: string }[];
}

export interface Value {
  name: string;
  type?: { tensorType?: { elemType?: number; shape?: { dim: { dimValue?: number }[] } } };
}

export interface Attribute {
  name: string;
  i?: number;
  t?: Tensor;
  g?: Uint8Array;
}

export interface Node {
  opType: string;
  name?: string;
  input: string[];
  output: string[];
  attribute: Attribute[];
  /** The branches of an `If`, or the body of a loop. */
  subgraphs: Graph[];
}

export interface Graph {
  nodes: Node[];
  initializers: Tensor[];
  inputs: Value[];
}

function decode<Message>(name: string, bytes: Uint8Array): Message {
  const type = root.lookupType(name);
  return type.toObject(type.decode(bytes), { longs: Number, arrays: true }) as Message;
}

/** The bytes of one message of the schema above. */
export function encode(name: string, fields: object): Uint8Array {
  return root.lookupType(name).encode(fields).finish();
}

async function readNodes(messages: readonly Uint8Array[]): Promise<Node[]> {
  const nodes: Node[] = [];
  for (const bytes of messages) {
    await pace();
    const node = { ...decode<Node>('Node', bytes), subgraphs: [] as Graph[] };
    for (const { g } of node.attribute) if (g) node.subgraphs.push(await readGraph(g));
    nodes.push(node);
  }
  return nodes;
}

async function readGraph(bytes: Uint8Array): Promise<Graph> {
  const graph = decode<{ node: Uint8Array[]; initializer: Uint8Array[]; input: Value[] }>('Graph', bytes);
  const initializers: Tensor[] = [];
  for (const tensor of graph.initializer) {
    await pace();
    initializers.push(decode('Tensor', tensor));
  }
  return { nodes: await readNodes(graph.node), initializers, inputs: graph.input };
}

/** A model's main graph, followed by the body of each of its functions. Throws if the bytes are no ModelProto. */
export async function readGraphs(bytes: Uint8Array): Promise<[Graph, ...Graph[]]> {
  const model = decode<{ graph?: Uint8Array; functions: Uint8Array[] }>('Model', bytes);
  const graphs: [Graph, ...Graph[]] = [await readGraph(model.graph ?? new Uint8Array())];
  for (const body of model.functions) {
    const nodes = await readNodes(decode<{ node: Uint8Array[] }>('Function', body).node);
    graphs.push({ nodes, initializers: [], inputs: [] });
  }
  return graphs;
}

/** These graphs, and all that are nested in them. */
export function withSubgraphs(graphs: readonly Graph[]): Graph[] {
  return graphs.flatMap((graph) => [graph, ...withSubgraphs(graph.nodes.flatMap((node) => node.subgraphs))]);
}

/** Bytes that, after a model's own, give it these values as more outputs, in int64. Protobuf merges such messages. */
export function outputsToAppend(values: readonly string[]): Uint8Array {
  const nameOf = (i: number) => `gpu-streams/indices${i}`;
  const attribute = [{ name: 'to', i: INT64, type: INT_ATTRIBUTE }];
  const node = values.map((value, i) =>
    encode('Node', { opType: 'Cast', name: nameOf(i), input: [value], output: [nameOf(i)], attribute }),
  );
  const output = values.map((_, i) => ({ name: nameOf(i), type: { tensorType: { elemType: INT64 } } }));
  return encode('Model', { graph: encode('Graph', { node, output }) });
}
