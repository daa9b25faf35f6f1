import type { Device } from 'gpu-streams';

/** Each thread of `dense` and `learn` works on this many outputs at once, which saves loads. */
export const GROUP = 16;

// A layer's weights are [inputs + 1, outputs], the last row being the bias. `outputs` is a multiple of GROUP.
const SOURCE = `
  #define GROUP ${GROUP}
  #define EACH(k) for (uint k = 0; k < GROUP; k++)

  __kernel void to_float(__global float* x, __global const uchar* pixels, uint n) {
    uint i = get_global_id(0);
    if (i < n) x[i] = (pixels[i] - 73.0f) / 90.0f;  // About the mean and the deviation of the data set.
  }

  __kernel void dense(__global float* y, __global const float* x, __global const float* w,
                      uint samples, uint inputs, uint outputs, float lowest) {
    uint at = get_global_id(0) * GROUP, s = at / outputs, o = at % outputs;
    if (s >= samples) return;
    x += s * inputs;
    w += o;
    float sum[GROUP];
    EACH(k) sum[k] = 0;
    for (uint i = 0; i < inputs; i++, w += outputs) EACH(k) sum[k] += x[i] * w[k];
    EACH(k) y[at + k] = fmax(sum[k] + w[k], lowest);
  }

  // Counts the right guesses, and turns the scores into the gradient of the cross-entropy.
  __kernel void softmax(__global float* scores, __global const uchar* labels, __global uint* right,
                        uint samples, uint classes) {
    uint s = get_global_id(0), best = 0;
    if (s >= samples) return;
    __global float* z = scores + s * GROUP;
    for (uint c = 1; c < classes; c++) if (z[c] > z[best]) best = c;
    if (best == labels[s]) atomic_add(right, 1u);
    float top = z[best], total = 0;
    for (uint c = 0; c < classes; c++) total += exp(z[c] - top);
    EACH(c) z[c] = c < classes ? (exp(z[c] - top) / total - (c == labels[s] ? 1.0f : 0.0f)) / samples : 0.0f;
  }

  // The gradient at a layer's input x, through the ReLU that made x.
  __kernel void back(__global float* dx, __global const float* x, __global const float* dy, __global const float* w,
                     uint samples, uint inputs, uint outputs) {
    uint at = get_global_id(0), s = at / inputs, i = at % inputs;
    if (s >= samples) return;
    float sum = 0;
    for (uint o = 0; o < outputs; o++) sum += dy[s * outputs + o] * w[i * outputs + o];
    dx[at] = x[at] > 0 ? sum : 0.0f;
  }

  // One step of gradient descent with momentum.
  __kernel void learn(__global float* w, __global float* velocity, __global const float* x, __global const float* dy,
                      uint samples, uint inputs, uint outputs, float pace) {
    uint at = get_global_id(0) * GROUP, i = at / outputs, o = at % outputs;
    if (i > inputs) return;
    dy += o;
    float gradient[GROUP];
    EACH(k) gradient[k] = 0;
    for (uint s = 0; s < samples; s++, dy += outputs) {
      float value = i < inputs ? x[s * inputs + i] : 1.0f;
      EACH(k) gradient[k] += value * dy[k];
    }
    EACH(k) {
      velocity[at + k] = 0.9f * velocity[at + k] + gradient[k];
      w[at + k] -= pace * velocity[at + k];
    }
  }`;

export async function compileKernels(device: Device) {
  const program = await device.compile(SOURCE);
  return {
    toFloat: program.kernel('to_float', ['f32*', 'const u8*', 'u32']),
    dense: program.kernel('dense', ['f32*', 'const f32*', 'const f32*', 'u32', 'u32', 'u32', 'f32']),
    softmax: program.kernel('softmax', ['f32*', 'const u8*', 'u32*', 'u32', 'u32']),
    back: program.kernel('back', ['f32*', 'const f32*', 'const f32*', 'const f32*', 'u32', 'u32', 'u32']),
    learn: program.kernel('learn', ['f32*', 'f32*', 'const f32*', 'const f32*', 'u32', 'u32', 'u32', 'f32']),
  };
}

export type Kernels = Awaited<ReturnType<typeof compileKernels>>;
