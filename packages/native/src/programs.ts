// The part of the addon that compiles and loads kernels. Every promise here is work on another thread.

/** CUDA gives only `size`, and OpenCL everything else. */
export interface NativeParameter {
  size: number;
  /** An `object` is an image or a pipe. */
  kind: '' | 'value' | 'pointer' | 'local' | 'object';
  /** As the source spells it, so a typedef is not resolved. */
  type: string;
  readOnly: boolean;
}

export interface NativeKernelInfo {
  symbol: string;
  /** The demangled symbol, such as `scale(float*, float)`, or the symbol itself if it is not mangled. */
  declaration: string;
  parameters: NativeParameter[];
  maxBlockThreads: number;
  maxDynamicSharedBytes: number;
  /** Zeros unless the source fixes the block's size. */
  requiredBlock: [number, number, number];
}

/** A `__device__` or `__constant__` variable. */
export interface NativeVariable {
  symbol: string;
  /** The demangled symbol. */
  name: string;
  address: number;
  bytes: number;
}

export interface NativeProgram {
  id: number;
  kernels: NativeKernelInfo[];
  variables: NativeVariable[];
}

export interface NativeNvrtc {
  /** With every link resolved. */
  path: string;
  major: number;
  minor: number;
  /** Compute capabilities, as in sm_90. */
  architectures: number[];
}

/** What stands for a size in `createKernel`: `gpu::Kernel::kPointer` and `kLocal`. */
export const ArgumentSize = { pointer: 0, local: -1 } as const;

export interface ProgramAddon {
  /** `library` is a path, or a name for the dynamic loader to look up. */
  openNvrtc(library: string): Promise<NativeNvrtc>;
  /** Gives a cubin, or PTX for a virtual architecture, and the symbol of each expression. */
  compileCuda(
    library: string,
    source: string,
    options: readonly string[],
    headerNames: readonly string[],
    headerTexts: readonly string[],
    expressions: readonly string[],
  ): Promise<{ code: Uint8Array; log: string; symbols: string[] }>;

  /** The path of the NVIDIA driver's OpenCL library. */
  findNvidiaCompiler(): Promise<string>;
  /** Makes an OpenCL context on the card, which holds device memory until it is closed. */
  openNvidiaCompiler(uuid: Uint8Array): Promise<number>;
  compileOpenCl(
    compiler: number,
    source: string,
    options: string,
  ): Promise<{ ptx: string; kernels: NativeKernelInfo[] }>;
  closeNvidiaCompiler(compiler: number): Promise<void>;

  /** OpenCL takes source and `options`. CUDA takes a binary or PTX, and the symbols of the `variables` to look up. */
  loadProgram(device: number, code: Uint8Array, options: string, variables: string[]): Promise<NativeProgram>;
  /**
   * On CUDA, runs the only kernel of `code` as the launch record says, and gives the memory that it wrote.
   * That memory's address replaces the first argument.
   */
  runOnce(device: number, code: Uint8Array, record: Uint32Array, resultBytes: number): Promise<Uint8Array>;
  /**
   * `sizes` has the bytes of each argument that is passed by value, and an {@link ArgumentSize} for any other.
   * `cluster` has three sizes or none. This does not call the driver.
   */
  createKernel(
    program: number,
    index: number,
    sizes: readonly number[],
    cooperative: boolean,
    cluster: readonly number[],
  ): number;
}
