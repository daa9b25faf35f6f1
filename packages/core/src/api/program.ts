import {
  assertInternal,
  checkArray,
  checkString,
  closedError,
  dtypes,
  INTERNAL,
  type Internal,
  printAs,
} from '#support';
import { parametersOf } from '../compile/signature.js';
import { createKernel, type NativeKernelInfo, type NativeProgram } from '../driver/compilers.js';
import type { Connection } from '../driver/connection.js';
import { collected, Resource } from '../driver/resource.js';
import type { Device } from './device.js';
import { Kernel, type Signature } from './kernel.js';
import { deviceOf } from './owners.js';

function ownNatives(connection: Connection, id: number, kernelIds: Map<string, number>): Resource {
  return new Resource(() => connection.discard([id, ...kernelIds.values()]));
}

/** Compiled kernels, loaded on a device. */
export class Program implements Disposable {
  readonly #connection: Connection;
  readonly #loaded: NativeProgram;
  /** By symbol and argument sizes. */
  readonly #kernelIds = new Map<string, number>();
  readonly #resource: Resource;

  /** @internal */
  constructor(key: Internal, connection: Connection, loaded: NativeProgram) {
    assertInternal(key, 'Program', 'device.compile or device.load');
    this.#connection = connection;
    this.#loaded = loaded;
    this.#resource = ownNatives(connection, loaded.id, this.#kernelIds);
    collected.register(this, this.#resource);
  }

  get device(): Device {
    return deviceOf(this.#connection);
  }

  get kernelNames(): string[] {
    return this.#loaded.kernels.map((kernel) => kernel.name);
  }

  /**
   * Looks a kernel up. The signature types the arguments of its launches, is checked against the driver's
   * parameter list, and says with `const` which buffers are only read, so that streams may share them.
   */
  kernel<const S extends Signature>(name: string, signature: S): Kernel<S> {
    const connection = this.#connection;
    connection.assertUsable('kernel');
    if (this.#resource.closed) throw closedError('program', 'kernel');
    const info = this.#find(checkString('name', name));
    const parameters = parametersOf(info, checkArray('signature', signature));

    const sizes = parameters.map(({ dtype, encode }) => (encode ? dtypes[dtype].bytes : 0));
    const key = `${info.symbol} ${sizes}`;
    const { id: program, kernels } = this.#loaded;
    const id = this.#kernelIds.get(key) ?? createKernel(program, kernels.indexOf(info), sizes);
    this.#kernelIds.set(key, id);
    const writes = parameters.filter(({ encode }) => !encode).map((parameter) => parameter.writes);
    const entry = {
      id,
      connection,
      program: this.#resource,
      info,
      parameters,
      writes,
      lastGeometry: undefined,
    };
    return new Kernel(INTERNAL, this, signature, entry);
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

printAs(Program, ({ kernelNames, device }) => `${kernelNames.join(', ')} on ${device.info.id}`);
