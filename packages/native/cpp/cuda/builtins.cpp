#include "cuda/builtins.h"

#include <algorithm>

namespace gpu::cuda {
namespace {

// PTX, so that it needs no NVRTC. Both kernels are grid-stride loops over byte offsets.
constexpr char kPtx[] = R"(
.version 7.0
.target sm_50
.address_size 64

// to[i] = pattern[i & mask], eight bytes at a time.
.visible .entry fill(.param .u64 to, .param .u64 bytes, .param .u64 mask, .param .align 8 .b8 pattern[128]) {
  .reg .pred %done;
  .reg .u32 %block, %threads, %thread, %blocks;
  .reg .u64 %to, %bytes, %mask, %pattern, %i, %stride, %at, %word;
  ld.param.u64 %to, [to];
  ld.param.u64 %bytes, [bytes];
  ld.param.u64 %mask, [mask];
  mov.u64 %pattern, pattern;
  mov.u32 %block, %ctaid.x;
  mov.u32 %threads, %ntid.x;
  mov.u32 %thread, %tid.x;
  mov.u32 %blocks, %nctaid.x;
  mad.lo.u32 %thread, %block, %threads, %thread;
  mul.wide.u32 %i, %thread, 8;
  mul.lo.u32 %threads, %threads, %blocks;
  mul.wide.u32 %stride, %threads, 8;
  // The stride is a multiple of every pattern size, so a thread always writes the same word.
  and.b64 %at, %i, %mask;
  add.u64 %at, %at, %pattern;
  ld.param.u64 %word, [%at];
NEXT:
  setp.ge.u64 %done, %i, %bytes;
  @%done ret;
  add.u64 %at, %to, %i;
  st.u64 [%at], %word;
  add.u64 %i, %i, %stride;
  bra NEXT;
}

// to[i] = from[i], `width` (1 or 16) bytes at a time.
.visible .entry copy(.param .u64 to, .param .u64 from, .param .u64 bytes, .param .u32 width) {
  .reg .pred %done, %wide;
  .reg .u32 %block, %threads, %thread, %blocks, %width, %byte;
  .reg .u64 %to, %from, %bytes, %i, %stride, %source, %target, %low, %high;
  ld.param.u64 %to, [to];
  ld.param.u64 %from, [from];
  ld.param.u64 %bytes, [bytes];
  ld.param.u32 %width, [width];
  setp.eq.u32 %wide, %width, 16;
  mov.u32 %block, %ctaid.x;
  mov.u32 %threads, %ntid.x;
  mov.u32 %thread, %tid.x;
  mov.u32 %blocks, %nctaid.x;
  mad.lo.u32 %thread, %block, %threads, %thread;
  mul.wide.u32 %i, %thread, %width;
  mul.lo.u32 %threads, %threads, %blocks;
  mul.wide.u32 %stride, %threads, %width;
NEXT:
  setp.ge.u64 %done, %i, %bytes;
  @%done ret;
  add.u64 %source, %from, %i;
  add.u64 %target, %to, %i;
  @%wide ld.v2.u64 {%low, %high}, [%source];
  @%wide st.v2.u64 [%target], {%low, %high};
  @!%wide ld.u8 %byte, [%source];
  @!%wide st.u8 [%target], %byte;
  add.u64 %i, %i, %stride;
  bra NEXT;
}
)";

void run(RawFunction function, RawStream stream, size_t items, void** arguments) {
  constexpr size_t kThreads = 256, kMaxBlocks = 2048;
  const auto blocks = static_cast<unsigned>(std::min((items + kThreads - 1) / kThreads, kMaxBlocks));
  GPU_CU(cuLaunchKernel, function, blocks, 1, 1, kThreads, 1, 1, 0, stream, arguments, nullptr);
}

}  // namespace

Builtins::Builtins(Context& context) {
  RawModule raw = nullptr;
  GPU_CU(cuModuleLoadDataEx, &raw, kPtx, 0, nullptr, nullptr);
  module_ = context.own(raw, api().cuModuleUnload);
  GPU_CU(cuModuleGetFunction, &fill_, raw, "fill");
  GPU_CU(cuModuleGetFunction, &copy_, raw, "copy");
}

void Builtins::fill(RawStream stream, Address to, size_t bytes, const Bytes& pattern) const {
  alignas(8) uint8_t padded[128] = {};
  std::copy_n(pattern.begin(), std::min(pattern.size(), sizeof padded), padded);
  uint64_t mask = pattern.size() - 1;
  void* arguments[] = {&to, &bytes, &mask, padded};
  run(fill_, stream, bytes / 8, arguments);
}

void Builtins::copy(RawStream stream, Address to, Address from, size_t bytes) const {
  uint32_t width = (to | from | bytes) % 16 == 0 ? 16 : 1;
  void* arguments[] = {&to, &from, &bytes, &width};
  run(copy_, stream, bytes / width, arguments);
}

}  // namespace gpu::cuda
