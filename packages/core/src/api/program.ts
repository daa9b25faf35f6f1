import {
  assertInternal,
  checkArray,
  checkDType,
  checkString,
  closedError,
  type DType,
  INTERNAL,
  type Internal,
  printAs,
} from '#support';
import { KernelEntry, type ProgramState } from '../commands/kernel-entry.js';
import type { Compiler, LoadedProgram } from '../compile/compile.js';
import type { KernelDescription } from '../compile/description.js';
import { checkSignature, inferSignature, type Signature } from '../compile/signature.js';
import type { Device } from '../device/device.js';
import { createKernel, type NativeVariable } from '../driver/compilers.js';
import type { Connection } from '../driver/connection.js';
import { collected, Resource } from '../driver/resource.js';
import type { Memory } from '../memory/memory.js';
import { formatOf } from '../memory/shape.js';
import { View } from '../memory/view.js';
import { DeviceBuffer } from './buffer.js';
import { Kernel } from './kernel.js';
import { deviceOf } from './owners.js';

/** Made outside the class, so that it does not keep the {@link Program} from being collected. */
function stateOf(connection: Connection, { id, kernels }: LoadedProgram): ProgramState {
  const kernelIds = new Map<string, number>();
  const resource = new Resource(() => connection.discard([id, ...kernelIds.values()]));
  return {
    connection,
    resource,
    variables: [],
    kernelId(info, sizes, cooperative, cluster) {
      connection.assertUsable('kernel');
      if (resource.closed) throw closedError('program', 'kernel');
      const key = `${info.symbol} ${sizes} ${cooperative} ${cluster}`;
      const kernel =
        kernelIds.get(key) ?? createKernel(id, kernels.indexOf(info), sizes, cooperative, cluster);
      kernelIds.set(key, kernel);
      return kernel;
    },
  };
}

/** A buffer that owns a variable's bytes. The program stays loaded until it is closed and its last use has ended. */
function wrapVariable(memory: Memory, state: ProgramState, { address, bytes }: NativeVariable): DeviceBuffer {
  const { resource } = state;
  const allocation = memory.wrap(address, bytes, () => resource.release(), false);
  // Launches that are queued already know nothing of this buffer.
  if (resource.users > 1 + state.variables.length) allocation.hazards.assumeWriters(memory.engine.tails());
  resource.retain();
  const view = new View(formatOf('u8', bytes), allocation, false);
  state.variables.push(view);
  return new DeviceBuffer(INTERNAL, view);
}

const withoutSpaces = (name: string) => name.replace(/\s/g, '');

/** Compiled kernels, loaded on a device. Made by `device.compile` and `device.load`. */
export class Program implements Disposable {
  /** What compiled it, or undefined if it came from `device.load`. */
  readonly compiler: Compiler | undefined;
  readonly #memory: Memory;
  readonly #loaded: LoadedProgram;
  readonly #state: ProgramState;
  readonly #variables = new Map<NativeVariable, DeviceBuffer>();

  /** @internal */
  constructor(key: Internal, memory: Memory, loaded: LoadedProgram) {
    assertInternal(key, 'Program', 'device.compile or device.load');
    this.compiler = loaded.compiler;
    this.#memory = memory;
    this.#loaded = loaded;
    this.#state = stateOf(memory.engine.connection, loaded);
    collected.register(this, this.#state.resource);
  }

  /** The device that it belongs to. */
  get device(): Device {
    return deviceOf(this.#state.connection);
  }

  /** The names that {@link kernel} takes. */
  get kernelNames(): string[] {
    return this.#loaded.kernels.map((kernel) => kernel.name);
  }

  /**
   * Looks a kernel up.
   *
   * @param name As the source has it, or the mangled symbol of an overloaded kernel.
   * @param signature One entry for each parameter, which lets TypeScript check the arguments of each launch. By default
   * it is the compiler's. Streams may share a buffer that it marks `const`.
   * @throws A `TypeError` for an unknown name, for a signature that does not fit, and for none where the compiler cannot
   * tell, as with PTX. `UNSUPPORTED` for a kernel that takes an image or a sampler, or `CLOSED`.
   * @example
   * const scale = program.kernel('scale', ['f32*', 'f32']);
   */
  kernel<const S extends Signature = Signature>(name: string, signature?: S): Kernel<NoInfer<S>> {
    this.#assertOpen('kernel');
    const info = this.#find(checkString('name', name));
    const entries = signature === undefined ? inferSignature(info) : checkArray('signature', signature);
    const parameters = checkSignature(info, entries, this.#state.connection.capabilities.loadsBinaries);
    return new Kernel(INTERNAL, this, entries as S, new KernelEntry(this.#state, info, parameters));
  }

  /**
   * A flat view of a `__device__` or `__constant__` variable, which ends when the program is closed. Its commands are
   * ordered as if each launch of the program's kernels wrote the variable.
   *
   * @param name As the source has it, with its namespaces.
   * @throws A `TypeError` for an unknown name, a `RangeError` if the variable is not whole elements of `dtype`, or `CLOSED`.
   * @example
   * stream.write(program.global('weights', 'f32'), Float32Array.of(1, 2, 3, 4));
   */
  global<D extends DType>(name: string, dtype: D): DeviceBuffer<D> {
    this.#assertOpen('global');
    checkString('name', name);
    checkDType('dtype', dtype);
    const { variables } = this.#loaded;
    const variable = variables.find((candidate) => candidate.name === name || candidate.symbol === name);
    if (!variable) {
      const names =
        variables.map((candidate) => candidate.name).join(', ') || 'none (only CUDA C++, PTX and cubins can)';
      throw new TypeError(`There is no variable ${name}. The program has: ${names}`);
    }
    const owner = this.#variables.get(variable) ?? wrapVariable(this.#memory, this.#state, variable);
    this.#variables.set(variable, owner);
    return owner.view(dtype);
  }

  /** Ends the program, its kernels and its variables. Commands already queued, and graphs that hold them, still run. */
  close(): void {
    for (const owner of this.#variables.values()) owner.close();
    this.#state.resource.close();
  }

  /** Calls {@link close}, for `using`. */
  [Symbol.dispose](): void {
    this.close();
  }

  #assertOpen(operation: string): void {
    this.#state.connection.assertUsable(operation);
    if (this.#state.resource.closed) throw closedError('program', operation);
  }

  #find(name: string): KernelDescription {
    const wanted = withoutSpaces(name);
    const matches = this.#loaded.kernels.filter((kernel) =>
      [kernel.name, kernel.symbol, ...kernel.aliases].some((known) => withoutSpaces(known) === wanted),
    );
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
