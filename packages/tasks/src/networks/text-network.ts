import type { DeviceBuffer, Stream } from 'gpu-streams';
import type { Model } from 'gpu-streams/models';
import type { Ops } from 'gpu-streams/ops';
import { type Resources, show } from '#support';
import { unsupported } from '../folder/folder.js';
import type { Sequence } from '../tokeniser/template.js';
import { bucketOf, type Extent, type Layout, layOut, packedExtent, packedRows } from './batch.js';
import type { Architecture } from './encoder.js';

const INPUTS = ['input_ids', 'attention_mask', 'token_type_ids'];
/** A larger batch is no faster. */
const CUDA_TOKENS = 16_384;
/** Few enough to stay in a CPU's cache, and for a lone call not to wait long behind a batch. */
const CPU_TOKENS = 1024;
/** A packed batch is still padded for pooling, and on some GPUs for attention. */
const MAX_PADDING = 4;

export interface TextNetworkOptions {
  architecture: Architecture | undefined;
  onCuda: boolean;
  padId: number;
  maxLength: number;
  gives: 'states' | 'logits';
}

/** A loaded network that takes batches of token sequences. */
export class TextNetwork {
  readonly model: Model;
  /** The length of a sequence that the model's file fixes. */
  readonly fixedLength: number | undefined;
  readonly #ops: Ops;
  readonly #options: TextNetworkOptions;
  readonly #layout: Layout;
  readonly #isPacked: boolean;
  readonly #output: string;
  #scratch = new Int32Array();

  /** An upload copies its array at once, and a new one of this size would cost a page fault for each 4 KiB. */
  readonly #zeros = (size: number): Int32Array => {
    if (this.#scratch.length < size) this.#scratch = new Int32Array(size);
    return this.#scratch.subarray(0, size).fill(0);
  };

  constructor(model: Model, ops: Ops, options: TextNetworkOptions) {
    const { architecture, onCuda, padId, gives } = options;
    const names = model.inputs.map(({ name }) => name);
    if (!architecture) checkInputs(names);
    this.model = model;
    this.fixedLength = model.inputs[0]?.shape?.[1] ?? undefined;
    this.#ops = ops;
    this.#options = options;
    this.#layout = {
      names: gives === 'states' ? [...names, 'pooling_mask'] : names,
      padId,
      positionsAfter: architecture?.positionsAfter,
    };
    this.#isPacked = onCuda && architecture !== undefined;
    this.#output = outputNamed(
      model,
      gives === 'states' ? ['last_hidden_state', 'token_embeddings'] : ['logits'],
    );
  }

  /** Whether so many sequences, with so many tokens in all and in the longest, make a batch that is not too large. */
  fits(count: number, tokens: number, longest: number): boolean {
    if (count > this.model.batchSizes.max) return false;
    if (this.#isPacked)
      return (
        tokens + packedRows(count) - count <= CUDA_TOKENS && count * longest <= MAX_PADDING * CUDA_TOKENS
      );
    return count * (this.fixedLength ?? longest) <= (this.#options.onCuda ? CUDA_TOKENS : CPU_TOKENS);
  }

  /** Queues a run. Its output has a row for each sequence, and maybe more. `buffers` gets all that must be closed. */
  async run(
    stream: Stream,
    sequences: readonly Sequence[],
    buffers: Resources,
  ): Promise<{ output: DeviceBuffer; mask: DeviceBuffer | undefined }> {
    const { data, parts } = layOut(sequences, this.#extentOf(sequences), this.#layout, this.#zeros);
    const uploaded = buffers.own(stream.upload(data));
    const partOf = (name: string) => {
      const part = parts.get(name);
      return part && uploaded.subarray(part.start, part.end).reshape(part.shape);
    };
    const inputs = this.model.inputs.map(({ name, dtype }) => {
      const input = partOf(name) as DeviceBuffer;
      return [name, dtype === 'i32' ? input : buffers.own(this.#ops.convert(stream, input, dtype ?? 'i64'))];
    });
    const outputs = await this.model.run(stream, Object.fromEntries(inputs) as Record<string, DeviceBuffer>);
    for (const output of Object.values(outputs)) buffers.own(output);
    return { output: outputs[this.#output] as DeviceBuffer, mask: partOf('pooling_mask') };
  }

  #extentOf(sequences: readonly Sequence[]): Extent {
    let [tokens, longest] = [0, 1];
    for (const { ids } of sequences) {
      tokens += ids.length;
      longest = Math.max(longest, ids.length);
    }
    if (this.#isPacked) return packedExtent(sequences.length, tokens, longest);
    const { onCuda, maxLength } = this.#options;
    const length = onCuda ? Math.min(Math.max(16, bucketOf(longest, 4)), maxLength) : longest;
    return {
      rows: rowsFor(this.model, sequences.length, onCuda ? 4 : Infinity),
      length: this.fixedLength ?? length,
    };
  }
}

/** How many rows a batch is padded to, with so many sizes for each doubling. */
export function rowsFor({ batchSizes: { min, max } }: Model, count: number, steps: number): number {
  return Math.max(min, Math.min(bucketOf(count, steps), max));
}

/** The first of these outputs that a model has, or else its only one. */
export function outputNamed({ outputs }: Model, wanted: readonly string[]): string {
  const names = outputs.map(({ name }) => name);
  const name = wanted.find((each) => names.includes(each)) ?? (names.length === 1 ? names[0] : undefined);
  if (name === undefined) throw unsupported(`its network gives ${show(names)}, and no ${wanted[0]}`);
  return name;
}

function checkInputs(names: readonly string[]): void {
  const other = names.find((name) => !INPUTS.includes(name));
  if (other !== undefined)
    throw unsupported(`its network takes ${show(other)}, and only ${INPUTS.join(', ')} can be given`);
  // Without a mask, the padding would change the results.
  for (const name of INPUTS.slice(0, 2))
    if (!names.includes(name)) throw unsupported(`its network does not take ${name}`);
}
