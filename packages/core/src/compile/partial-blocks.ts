// Runs exactly as many work-items as were asked for, when the block size does not divide their number.
//
// OpenCL C promises that all work-groups are of one size, so this is only for kernels that cannot tell which group they
// are in. The launch gives the work-items of each axis's last block in a _remainder word_. On CUDA that is the size of
// the dynamic shared memory, which such a kernel never uses, and the surplus threads leave as the kernel starts. On
// OpenCL the addon launches the whole blocks and the rest apart, and tells the kernel which is which by their offsets.

/** The bits that hold any number below `size`. */
const bitsFor = (size: number) => 32 - Math.clz32(size - 1);

/** Its lowest bit is set, which that of any real size of shared memory is not. Then come x, y and z. */
export function remainderWord(remainders: readonly number[], block: readonly number[]): number {
  return (
    2 * remainders.reduceRight((word, rest, axis) => (word << bitsFor(block[axis] as number)) | rest, 0) + 1
  );
}

const AXES = [...'xyz'];
const inOneLine = (ptx: string) => ptx.replace(/\s*\n\s*/g, ' ');

/** PTX that declares `word` and `rest`, and loads the remainders into `word`. `%` is written twice inside `asm`. */
const loadWord = (percent: string) => `.reg .b32 word, rest, bits; .reg .pred flag;
  mov.u32 word, ${percent}dynamic_smem_size; and.b32 bits, word, 1; setp.ne.u32 flag, bits, 0;
  shr.u32 word, word, 1; selp.b32 word, word, 0, flag;`;

/** PTX that moves the next axis's remainder from `word` to `rest`. */
const takeRemainder = (axis: string, percent: string) => `
  mov.u32 bits, ${percent}ntid.${axis}; sub.u32 bits, bits, 1; bfind.u32 bits, bits; add.u32 bits, bits, 1;
  bfe.u32 rest, word, 0, bits; shr.u32 word, word, bits;`;

/** PTX for the start of a kernel, which ends the threads past the last work-item. */
export function guardPtx(): string {
  const axes = AXES.map(
    (axis) => `setp.eq.u32 flag, word, 0; @flag bra GUARDED; ${takeRemainder(axis, '%')}
    mov.u32 own, %ctaid.${axis}; mov.u32 count, %nctaid.${axis}; add.u32 own, own, 1;
    setp.eq.u32 flag, own, count; setp.ne.and.u32 flag, rest, 0, flag;
    mov.u32 own, %tid.${axis}; setp.ge.and.u32 flag, own, rest, flag; @flag exit;`,
  );
  return inOneLine(`{ .reg .b32 own, count; ${loadWord('%')} ${axes.join(' ')} GUARDED: }`);
}

/** The body of `size_t get_global_size(uint d)` on CUDA, in OpenCL C or C++. */
export const CUDA_GLOBAL_SIZE = inOneLine(`uint rest = 0;
  ${AXES.map((_, d) => {
    const steps = AXES.slice(0, d + 1).map((axis) => takeRemainder(axis, '%%'));
    return `if (d == ${d}) asm("{ ${loadWord('%%')} ${steps.join('')} mov.u32 %0, rest; }" : "=r"(rest));`;
  }).join(' ')}
  return get_num_groups(d) * get_local_size(d) - (rest ? get_local_size(d) - rest : 0);`);

/**
 * For an OpenCL device. The whole blocks come at an offset of twice the work-items left over, and those at one of twice
 * their first index and 1. See `OpenClStream::launch`.
 */
export const OPENCL_PREAMBLE = `size_t __gpu_streams_global_id(uint d) { size_t o = get_global_offset(d); return get_global_id(d) - o + (o & 1) * (o >> 1); }
size_t __gpu_streams_global_size(uint d) { return get_global_size(d) + (get_global_offset(d) >> 1); }
size_t __gpu_streams_global_offset(uint d) { return 0 * d; }
#define get_global_id __gpu_streams_global_id
#define get_global_size __gpu_streams_global_size
#define get_global_offset __gpu_streams_global_offset
`;
