import type { DeviceBuffer, Stream } from 'gpu-streams';
import { GROUP, type Kernels } from './kernels.js';

export const PIXELS = 28 * 28;
const HIDDEN = 128;
const CLASSES = 10;

type Floats = DeviceBuffer<'f32'>;

/** A batch as the network takes it. */
export interface Inputs {
  image: Floats;
  label: DeviceBuffer<'u8'>;
}

interface Layer {
  inputs: number;
  outputs: number;
  weights: Floats;
  velocity: Floats;
}

const threads = (count: number) => ({ threads: count, block: 64 });

/** A network with one hidden layer. Its methods only queue work, and its memory is freed with the device. */
export class Network {
  /** Everything that training changes: the weights, and then their velocities. */
  readonly parameters: Floats;
  readonly #stream: Stream;
  readonly #kernels: Kernels;
  readonly #hidden: Layer;
  readonly #output: Layer;
  readonly #right: DeviceBuffer<'u32'>;

  constructor(stream: Stream, kernels: Kernels) {
    const split = (PIXELS + 1) * HIDDEN;
    const count = split + (HIDDEN + 1) * GROUP;
    const parameters = stream.device.alloc('f32', 2 * count);
    const part = (start: number, end: number) => ({
      weights: parameters.subarray(start, end),
      velocity: parameters.subarray(count + start, count + end),
    });
    this.parameters = parameters;
    this.#stream = stream;
    this.#kernels = kernels;
    this.#hidden = { inputs: PIXELS, outputs: HIDDEN, ...part(0, split) };
    this.#output = { inputs: HIDDEN, outputs: GROUP, ...part(split, count) };
    this.#right = stream.device.alloc('u32', 1);

    stream.fill(this.#right, 0);
    stream.fill(parameters, 0);
    for (const { weights, inputs } of [this.#hidden, this.#output]) {
      stream.write(weights, noise(weights.length, Math.sqrt(3 / inputs)));
    }
  }

  /** Classifies a batch and, given a learning rate, learns from it. */
  run({ image, label }: Inputs, rate?: number): void {
    const { softmax, back } = this.#kernels;
    const samples = label.length;
    using hidden = this.#forward(this.#hidden, image, 0);
    using scores = this.#forward(this.#output, hidden, -Infinity);
    this.#stream.launch(softmax, threads(samples), [scores, label, this.#right, samples, CLASSES]);
    if (rate === undefined) return;

    using gradient = this.#stream.device.alloc('f32', hidden.length);
    const { weights } = this.#output;
    this.#stream.launch(back, threads(hidden.length), [
      gradient,
      hidden,
      scores,
      weights,
      samples,
      HIDDEN,
      GROUP,
    ]);
    this.#learn(this.#output, hidden, scores, rate);
    this.#learn(this.#hidden, image, gradient, rate);
  }

  /** How many samples were classified rightly since the last call. */
  async takeRightCount(): Promise<number> {
    const reading = this.#stream.read(this.#right);
    this.#stream.fill(this.#right, 0);
    return (await reading)[0] ?? 0;
  }

  #forward({ inputs, outputs, weights }: Layer, x: Floats, lowest: number): Floats {
    const samples = x.length / inputs;
    const y = this.#stream.device.alloc('f32', samples * outputs);
    this.#stream.launch(this.#kernels.dense, threads(y.length / GROUP), [
      y,
      x,
      weights,
      samples,
      inputs,
      outputs,
      lowest,
    ]);
    return y;
  }

  #learn({ inputs, outputs, weights, velocity }: Layer, x: Floats, dy: Floats, rate: number): void {
    const size = threads(weights.length / GROUP);
    this.#stream.launch(this.#kernels.learn, size, [
      weights,
      velocity,
      x,
      dy,
      x.length / inputs,
      inputs,
      outputs,
      rate,
    ]);
  }
}

/** Evenly spread values within `bound` of zero, the same on every run. */
function noise(length: number, bound: number): Float32Array {
  let state = 1;
  return Float32Array.from({ length }, () => {
    state = (state * 48271) % 2147483647;
    return (state / 2 ** 30 - 1) * bound;
  });
}
