import {
  type ArrayOf,
  assertInternal,
  type DType,
  type Internal,
  printAs,
  type ScalarOf,
  wrongType,
} from '#support';
import type { KernelEntry } from '../commands/kernel-entry.js';
import type { ParameterType, Signature } from '../compile/signature.js';
import type { DeviceBuffer } from './buffer.js';
import type { Program } from './program.js';

export type { ParameterType, Signature };

/** Exactly `N` values. */
export type Tuple<T, N extends number, Items extends T[] = []> = Items['length'] extends N
  ? Readonly<Items>
  : Tuple<T, N, [...Items, T]>;

/** What a launch passes for one parameter. */
export type KernelArgument<P extends ParameterType> = P extends DType
  ? ScalarOf<P>
  : P extends `${'const' | 'out'} ${infer Pointer extends ParameterType}`
    ? KernelArgument<Pointer>
    : P extends `${infer D extends DType}*`
      ? DeviceBuffer<D> | null
      : P extends 'void*'
        ? DeviceBuffer | null
        : P extends `${infer D extends DType}x${infer N extends number}`
          ? Tuple<ScalarOf<D>, N> | (D extends 'f16' | 'bf16' ? never : ArrayOf<D>)
          : P extends 'bytes'
            ? ArrayBufferView
            : number;

/** What a launch passes for a whole signature. */
export type KernelArguments<S extends Signature> = { readonly [I in keyof S]: KernelArgument<S[I]> };

/**
 * Checks the arguments `A` against a signature. A buffer whose dtype is known only at run time, such as a
 * loader's, passes for any pointer, and an array whose length is known only then for a vector. The launch checks them.
 */
export type CheckedArguments<S extends Signature, A extends readonly unknown[]> = number extends S['length']
  ? readonly (KernelArgument<S[number]> | readonly (number | bigint)[])[]
  : {
      readonly [I in keyof S]: I extends keyof A
        ? [S[I], DeviceBuffer] extends [`${string}*`, A[I]]
          ? DeviceBuffer | null
          : [S[I], number[]] extends [`${DType}x${number}`, A[I]]
            ? readonly (number | bigint)[]
            : KernelArgument<S[I]>
        : KernelArgument<S[I]>;
    };

/** A function of a {@link Program} with a checked signature, ready for `stream.launch`. Made by `program.kernel`. */
export class Kernel<S extends Signature = Signature> {
  /** The program that it belongs to. Closing that ends the kernel. */
  readonly program: Program;
  /** As the source has it. */
  readonly name: string;
  /** An entry for each parameter: the one given to `program.kernel`, or else the compiler's. */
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
