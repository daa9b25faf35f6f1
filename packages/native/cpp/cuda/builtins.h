#pragma once

#include "backend.h"
#include "cuda/context.h"

namespace gpu::cuda {

// Two things that the driver has no asynchronous call for, as kernels. The context must be current.
class Builtins {
 public:
  explicit Builtins(Context& context);

  // cuMemset takes patterns of up to 4 bytes; this takes 8 to 128.
  void fill(RawStream stream, Address to, size_t bytes, const Bytes& pattern) const;
  // The driver's copies block their caller when both sides are host memory, and limit the pitch of rows.
  void copy(RawStream stream, RowCopy rows) const;

  // It takes four arguments, and does nothing if they are zeros.
  RawFunction copyFunction() const { return copy_; }

 private:
  Owned<RawModule> module_;
  RawFunction fill_ = nullptr;
  RawFunction copy_ = nullptr;
};

}  // namespace gpu::cuda
