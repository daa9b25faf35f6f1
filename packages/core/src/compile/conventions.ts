import { GpuError } from '#support';

/** A kernel that uses every convention that ptx.ts relies on, but for `printf`. Only its last work-item reports. */
export const PROBE_SOURCE = `
  __constant uint TABLE[3] = {11, 22, 33};
  __kernel void probe(__global uint* out, __local uint* a, __local uint* b) {
    __local uint fixed[2];
    for (uint axis = 0; axis < 3; axis++) {
      if (get_group_id(axis) + 1 != get_num_groups(axis) || get_local_id(axis) + 1 != get_local_size(axis)) return;
    }
    volatile __local uint* cells[3] = {a, b, fixed};
    for (uint axis = 0; axis < 3; axis++) cells[axis][1] = TABLE[(axis + get_local_id(0)) % 3];
    for (uint axis = 0; axis < 3; axis++) {
      *out++ = get_global_id(axis);
      *out++ = get_global_size(axis);
      *out++ = get_global_offset(axis);
      *out++ = get_group_id(axis);
      *out++ = cells[axis][1];
    }
    *out = get_work_dim();
  }`;

const GRID = [2, 3, 5];
const BLOCK = [7, 4, 2];
/** A `gpu::LaunchRecord` with 256 shared bytes, and with `a` and `b` at the offsets 0 and 128. */
const RECORD = Uint32Array.of(0, ...GRID, ...BLOCK, 256, 0, 0, 0, 0, 128, 0);
const EXPECTED = Uint32Array.from([
  ...GRID.flatMap((groups, axis) => {
    const size = groups * (BLOCK[axis] as number);
    return [size - 1, size, 0, groups - 1, 11 * (axis + 1)];
  }),
  3,
]);

/**
 * Has `run` launch the compiled {@link PROBE_SOURCE}, and checks what it wrote.
 *
 * @throws `UNSUPPORTED` if this driver's compiler follows other conventions.
 */
export async function checkConventions(
  run: (record: Uint32Array, resultBytes: number) => Promise<Uint8Array>,
): Promise<void> {
  if (!Buffer.from(EXPECTED.buffer).equals(await run(RECORD, EXPECTED.byteLength)))
    throw new GpuError('UNSUPPORTED', 'its code gave a wrong result in a trial under CUDA', {
      operation: 'compile',
    });
}
