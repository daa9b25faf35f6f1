// The OpenCL C that all operations share. It keeps to the subset that is rewritten for NVRTC, which has no `half`.
import { type DType, dtypes } from 'gpu-streams';

export const FLOATS = ['f16', 'bf16', 'f32'] as const;

/** The number that stands for each dtype in a kernel, where its name is that in capitals. */
export const CODES = Object.fromEntries(Object.keys(dtypes).map((dtype, code) => [dtype, code])) as Record<
  DType,
  number
>;

/** The most work-items in a group. */
export const MAX_BLOCK = 1024;

/** A kernel for each dtype of its input, so that its loads need no branch. `TYPE` in its text stands for that dtype. */
export function forEachDType(name: string, text: string, all: readonly DType[] = FLOATS): string {
  return all
    .map((dtype) => `__kernel void ${name}_${dtype}${text.replaceAll('TYPE', dtype.toUpperCase())}`)
    .join('\n');
}

export const PRELUDE = `
  enum { ${Object.keys(CODES).join(', ').toUpperCase()} };

  #ifdef ON_CUDA
  #define EXP native_exp
  float from_f16(ushort bits) { float x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits)); return x; }
  ushort to_f16(float x) { ushort bits; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); return bits; }
  #else
  #define EXP exp
  float from_f16(ushort bits) { return vload_half(0, (const half*)&bits); }
  ushort to_f16(float x) { ushort bits; vstore_half_rte(x, 0, (half*)&bits); return bits; }
  #endif

  float from_bits(ushort bits, int type) { return type == F16 ? from_f16(bits) : as_float((uint)bits << 16); }

  ushort to_bits(float x, int type) {
    if (type == F16) return to_f16(x);
    return isnan(x) ? 0x7fc0 : (as_uint(x) + 0x7fff + (as_uint(x) >> 16 & 1)) >> 16;
  }

  float load(__global const void* x, size_t i, int type) {
    return type == F32 ? ((__global const float*)x)[i] : from_bits(((__global const ushort*)x)[i], type);
  }

  void store(__global void* y, size_t i, int type, float value) {
    if (type == F32) ((__global float*)y)[i] = value;
    else ((__global ushort*)y)[i] = to_bits(value, type);
  }

  // Gives every work-item the sum, or the maximum, of the group's values. The group's size is a power of two.
  float reduce(__local float* room, float value, int isMax) {
    const uint lane = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    room[lane] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint gap = get_local_size(0) / 2; gap > 0; gap /= 2) {
      if (lane < gap) room[lane] = isMax ? fmax(room[lane], room[lane + gap]) : room[lane] + room[lane + gap];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    return room[0];
  }`;
