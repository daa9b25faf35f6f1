import type { NativeKernelInfo, NativeProgram } from '#native';
import { checkArray, checkString, closedError, dtypes } from '#support';
import type { Device } from './device.js';
import { native } from './driver.js';
import type { Context } from './engine/context.js';
import { collected, Resource } from './engine/resource.js';
import { Kernel, parametersOf, type Signature } from './kernel.js';

function ownNatives(context: Context, id: number, kernelIds: Map<string, number>): Resource {
  return new Resource(() => context.discard([id, ...kernelIds.values()]));
}

/** Compiled kernels, loaded on a device. */
export class Program implements Disposable {
  readonly #context: Context;
  readonly #loaded: NativeProgram;
  /** By symbol and argument sizes. */
  readonly #kernelIds = new Map<string, number>();
  readonly #resource: Resource;

  /** @internal */
  constructor(context: Context, loaded: NativeProgram) {
    this.#context = context;
    this.#loaded = loaded;
    this.#resource = ownNatives(context, loaded.id, this.#kernelIds);
    collected.register(this, this.#resource);
  }

  get device(): Device {
    return this.#context.device;
  }

  get kernelNames(): string[] {
    return this.#loaded.kernels.map((kernel) => kernel.name);
  }

  /**
   * Looks a kernel up. The signature types the arguments of its launches, is checked against the driver's
   * parameter list, and says with `const` which buffers are only read, so that streams may share them.
   */
  kernel<const S extends Signature>(name: string, signature: S): Kernel<S> {
    const context = this.#context;
    context.assertUsable('kernel');
    if (this.#resource.closed) throw closedError('program', 'kernel');
    const info = this.#find(checkString('name', name));
    const parameters = parametersOf(info, checkArray('signature', signature));

    const sizes = parameters.map(({ dtype, encode }) => (encode ? dtypes[dtype].bytes : 0));
    const key = `${info.symbol} ${sizes}`;
    const { id: program, kernels } = this.#loaded;
    const id = this.#kernelIds.get(key) ?? native.createKernel(program, kernels.indexOf(info), sizes);
    this.#kernelIds.set(key, id);
    const writes = parameters.filter(({ encode }) => !encode).map((parameter) => parameter.writes);
    const entry = { id, context, program: this.#resource, info, parameters, writes, lastGeometry: undefined };
    return new Kernel(this, signature, entry);
  }

  /** Ends the program and its kernels. Launches already queued, and graphs that hold them, still run. */
  close(): void {
    this.#resource.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #find(name: string): NativeKernelInfo {
    const matches = this.#loaded.kernels.filter((kernel) => kernel.name === name || kernel.symbol === name);
    const [match] = matches;
    if (!match)
      throw new TypeError(`There is no kernel ${name}. The program has: ${this.kernelNames.join(', ')}`);
    if (matches.length === 1) return match;
    throw new TypeError(
      `${name} is overloaded: name one of ${matches.map(({ symbol }) => symbol).join(', ')}`,
    );
  }
}
