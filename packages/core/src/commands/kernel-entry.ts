import type { DType } from '#support';
import type { KernelDescription } from '../compile/description.js';
import { type ScalarEncoder, scalarEncoders } from '../compile/scalars.js';
import type { Parameter } from '../compile/signature.js';
import { ArgumentSize } from '../driver/compilers.js';
import type { Connection } from '../driver/connection.js';
import type { Resource } from '../driver/resource.js';
import type { DataRange } from '../memory/allocation.js';
import type { Geometry } from './geometry.js';
import { type Packer, packLocalSize, packStruct, packVector } from './launch-values.js';
import type { Usage } from './operation.js';

/** How a launch takes one argument. All have one shape, which keeps the launch's loop fast. */
export interface Argument {
  /** As errors call it. */
  name: string;
  /** Of the buffer that a pointer takes. Absent for `void*`. */
  dtype: DType | undefined;
  /** Present for a scalar. */
  encode: ScalarEncoder | undefined;
  /** Present for any other value. */
  pack: Packer | undefined;
  /** How many words the value has, an even number. 0 for a pointer. */
  words: number;
}

/** What the kernels of a program share. */
export interface ProgramState {
  connection: Connection;
  resource: Resource;
  /** The variables that the user has buffers over, and which any kernel may therefore have to be ordered with. */
  variables: DataRange[];
  /** The id of the addon's kernel for these argument sizes and this way of launching. */
  kernelId(
    info: KernelDescription,
    sizes: readonly number[],
    cooperative: boolean,
    cluster: readonly number[],
  ): number;
}

function argumentFor(parameter: Parameter): Argument {
  const blank = { name: parameter.name, dtype: undefined, encode: undefined, pack: undefined, words: 2 };
  if (parameter.kind === 'pointer') return { ...blank, dtype: parameter.dtype, words: 0 };
  if (parameter.kind === 'local') return { ...blank, pack: packLocalSize };
  if (parameter.kind === 'scalar') return { ...blank, encode: scalarEncoders[parameter.dtype] };
  const pack = parameter.kind === 'bytes' ? packStruct(parameter.bytes) : packVector(parameter);
  return { ...blank, pack, words: 2 * Math.ceil(parameter.bytes / 8) };
}

/** What a launch needs to know of a kernel. */
export class KernelEntry {
  /** The addon's kernel for an ordinary launch. */
  readonly id: number;
  readonly connection: Connection;
  readonly program: Resource;
  readonly variables: readonly DataRange[];
  readonly info: KernelDescription;
  /** One for each of the kernel's parameters. */
  readonly arguments: Argument[];
  /** What the kernel does through each pointer, by its place among the pointers. Those that it overwrites come last. */
  readonly pointers: { readonly place: number; readonly usage: Usage }[];
  /** The words of all the arguments but the pointers. */
  readonly valueWords: number;
  /** Where among those the size of each `__local` argument stands. Absent if there is none. */
  readonly localWords: number[] | undefined;
  lastGeometry: Geometry | undefined = undefined;
  readonly #state: ProgramState;
  readonly #sizes: number[];

  /** `parameters` are the checked entries of the signature. */
  constructor(state: ProgramState, info: KernelDescription, parameters: readonly Parameter[]) {
    this.#state = state;
    this.#sizes = parameters.map((parameter) =>
      'bytes' in parameter ? parameter.bytes : ArgumentSize[parameter.kind],
    );
    this.connection = state.connection;
    this.program = state.resource;
    this.variables = state.variables;
    this.info = info;
    this.arguments = parameters.map(argumentFor);
    this.pointers = parameters
      .filter((parameter) => parameter.kind === 'pointer')
      .map(({ usage }, place) => ({ place, usage }))
      .sort((a, b) => Number(a.usage === 'overwrite') - Number(b.usage === 'overwrite'));
    const localWords: number[] = [];
    let words = 0;
    for (const argument of this.arguments) {
      if (argument.pack === packLocalSize) localWords.push(words);
      words += argument.words;
    }
    this.valueWords = words;
    this.localWords = localWords.length > 0 ? localWords : undefined;
    this.id = this.idFor(false, []);
  }

  /** The addon's kernel for a launch that is cooperative, or has a `cluster` of three sizes. */
  idFor(cooperative: boolean, cluster: readonly number[]): number {
    return this.#state.kernelId(this.info, this.#sizes, cooperative, cluster);
  }
}
