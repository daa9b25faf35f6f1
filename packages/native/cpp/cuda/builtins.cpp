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

// Copies `bytes` in rows of `width`, `step` (1, 4 or 16) bytes at a time.
.visible .entry copy(.param .u64 to, .param .u64 toPitch, .param .u64 from, .param .u64 fromPitch,
                     .param .u64 width, .param .u64 bytes, .param .u32 step) {
  .reg .pred %done, %by1, %by4, %by16;
  .reg .u32 %block, %threads, %thread, %blocks, %step, %word;
  .reg .u64 %to, %toPitch, %from, %fromPitch, %width, %bytes;
  .reg .u64 %i, %stride, %row, %column, %source, %target, %low, %high;
  ld.param.u64 %to, [to];
  ld.param.u64 %toPitch, [toPitch];
  ld.param.u64 %from, [from];
  ld.param.u64 %fromPitch, [fromPitch];
  ld.param.u64 %width, [width];
  ld.param.u64 %bytes, [bytes];
  ld.param.u32 %step, [step];
  setp.eq.u32 %by1, %step, 1;
  setp.eq.u32 %by4, %step, 4;
  setp.eq.u32 %by16, %step, 16;
  mov.u32 %block, %ctaid.x;
  mov.u32 %threads, %ntid.x;
  mov.u32 %thread, %tid.x;
  mov.u32 %blocks, %nctaid.x;
  mad.lo.u32 %thread, %block, %threads, %thread;
  mul.wide.u32 %i, %thread, %step;
  mul.lo.u32 %threads, %threads, %blocks;
  mul.wide.u32 %stride, %threads, %step;
NEXT:
  setp.ge.u64 %done, %i, %bytes;
  @%done ret;
  div.u64 %row, %i, %width;
  mul.lo.u64 %column, %row, %width;
  sub.u64 %column, %i, %column;
  mad.lo.u64 %source, %row, %fromPitch, %column;
  mad.lo.u64 %target, %row, %toPitch, %column;
  add.u64 %source, %source, %from;
  add.u64 %target, %target, %to;
  @%by16 ld.v2.u64 {%low, %high}, [%source];
  @%by16 st.v2.u64 [%target], {%low, %high};
  @%by4 ld.u32 %word, [%source];
  @%by4 st.u32 [%target], %word;
  @%by1 ld.u8 %word, [%source];
  @%by1 st.u8 [%target], %word;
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

void Builtins::copy(RawStream stream, RowCopy rows) const {
  const uint64_t bits = rows.to | rows.toPitch | rows.from | rows.fromPitch | rows.width;
  uint32_t step = bits % 16 == 0 ? 16 : bits % 4 == 0 ? 4 : 1;
  size_t bytes = rows.width * rows.height;
  void* arguments[] = {&rows.to, &rows.toPitch, &rows.from, &rows.fromPitch, &rows.width, &bytes, &step};
  run(copy_, stream, bytes / step, arguments);
}

}  // namespace gpu::cuda
