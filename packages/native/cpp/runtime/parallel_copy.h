#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace gpu {

// A copy between two ranges of host memory that do not overlap.
struct HostCopy {
  uint8_t* to = nullptr;
  const uint8_t* from = nullptr;
  size_t bytes = 0;
  // Whether to write past the cache, which is faster for a target that is large or that a device reads next.
  bool streaming = false;
};

// Copies on the calling thread.
void copyAlone(const HostCopy& copy);

// Copies on up to `threads` threads, and returns when all is done. One core moves a fifth of what the bus to
// a GPU can, so it takes several to keep up. The caller is one of them, and never waits for another to start.
// A thread takes `partBytes` at a time, at multiples of that in the target.
void copyInParallel(const HostCopy& copy, unsigned threads, size_t partBytes);

// The same for many small copies, of which a thread takes one at a time.
void copyInParallel(const std::vector<HostCopy>& copies, unsigned threads);

}  // namespace gpu
