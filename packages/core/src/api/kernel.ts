import { assertInternal, type DType, type Internal, printAs, type ScalarOf, wrongType } from '#support';
import type { KernelEntry } from '../commands/kernel-entry.js';
import type { DeviceBuffer } from './buffer.js';
import type { Program } from './program.js';

/** One parameter of a kernel: a scalar, a buffer that it may write, or one that it only reads. */
export type ParameterType = DType | `${DType}*` | `const ${DType}*`;

/** The parameters of a kernel, in order. */
export type Signature = readonly ParameterType[];

/** What a launch passes for one parameter. */
export type KernelArgument<P extends ParameterType> = P extends DType
  ? ScalarOf<P>
  : P extends `const ${infer D extends DType}*` | `${infer D extends DType}*`
    ? DeviceBuffer<D>
    : never;

/** What a launch passes for a whole signature. */
export type KernelArguments<S extends Signature> = { readonly [I in keyof S]: KernelArgument<S[I]> };

/**
 * Checks the arguments `A` against a signature. A buffer whose dtype is known only at run time, such as a
 * loader's, passes for any pointer, and the launch checks it.
 */
export type CheckedArguments<S extends Signature, A extends readonly unknown[]> = {
  readonly [I in keyof S]: I extends keyof A
    ? [S[I], DeviceBuffer] extends [`${string}*`, A[I]]
      ? DeviceBuffer
      : KernelArgument<S[I]>
    : KernelArgument<S[I]>;
};

/** A function of a {@link Program} with a checked signature, ready for `stream.launch`. Made by `program.kernel`. */
export class Kernel<S extends Signature = Signature> {
  readonly program: Program;
  readonly name: string;
  readonly signature: S;
  /** The most threads that one block of this kernel may have. */
  readonly maxBlockThreads: number;
  readonly #entry: KernelEntry;

  /** @internal */
  constructor(key: Internal, program: Program, signature: S, entry: KernelEntry) {
    assertInternal(key, 'Kernel', 'program.kernel');
    this.program = program;
    this.name = entry.info.name;
    this.signature = signature;
    this.maxBlockThreads = entry.info.maxBlockThreads;
    this.#entry = entry;
  }

  /** @internal */
  static entryOf(kernel: unknown): KernelEntry {
    if (!(kernel instanceof Kernel)) throw wrongType('kernel', 'a Kernel', kernel);
    return kernel.#entry;
  }
}

printAs(Kernel, ({ name, signature }) => `${name}(${signature.join(', ')})`);
