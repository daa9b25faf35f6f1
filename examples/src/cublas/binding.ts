import koffi from 'koffi';

// Native calls run on koffi's own stack, and cuBLAS may start a compiler on it.
koffi.config({ sync_stack_size: 16 * 2 ** 20 });

const NO_TRANSPOSE = 0;

/** Binds the few cuBLAS calls that the example needs. Make them with the device's context current. */
export function loadCublas(path: string) {
  const library = koffi.load(path);
  const statusName = library.func('const char *cublasGetStatusName(int status)');
  const bind = (name: string, parameters: string) => {
    const call = library.func(`int ${name}(${parameters})`);
    return (...args: unknown[]) => {
      const status: number = call(...args);
      if (status !== 0) throw new Error(`${name} failed with ${statusName(status)}`);
    };
  };
  const create = bind('cublasCreate_v2', 'void *handle');
  const destroy = bind('cublasDestroy_v2', 'void *handle');
  const setStream = bind('cublasSetStream_v2', 'void *handle, void *stream');
  const sgemm = bind(
    'cublasSgemm_v2',
    'void *handle, int transA, int transB, int m, int n, int k, ' +
      'float *alpha, void *a, int lda, void *b, int ldb, float *beta, void *c, int ldc',
  );
  const handle = new BigUint64Array(1);

  return {
    /** Starts cuBLAS, which from then on queues its work on `stream`. */
    start(stream: bigint): void {
      create(handle);
      setStream(handle[0], stream);
    },
    /** Queues `c = a × b` for row-major matrices of `n` by `n`. */
    multiply(c: bigint, a: bigint, b: bigint, n: number): void {
      const [one, zero] = [Float32Array.of(1), Float32Array.of(0)];
      // cuBLAS is column-major, so it sees each matrix transposed; swapping the factors undoes that.
      sgemm(handle[0], NO_TRANSPOSE, NO_TRANSPOSE, n, n, n, one, b, n, a, n, zero, c, n);
    },
    stop: (): void => destroy(handle[0]),
  };
}
