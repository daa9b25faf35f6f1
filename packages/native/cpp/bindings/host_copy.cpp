#include "bindings/host_copy.h"

#include <sys/mman.h>

#include "bindings/bind.h"
#include "runtime/parallel_copy.h"

namespace gpu {
namespace {

constexpr size_t kPartBytes = 32 << 10;
constexpr size_t kHugePage = 2 << 20;

// The address of a range of an array, which JavaScript may have taken memory from since it was last checked.
uint8_t* rangeOf(Napi::TypedArray array, size_t offset, size_t bytes) {
  const auto [data, size] = bytesOf(array);
  if (offset > size || bytes > size - offset) {
    throw Napi::TypeError::New(array.Env(),
                               "The array was detached or shrunk while its transfer was pending");
  }
  return data + offset;
}

HostCopy planCopy(Napi::TypedArray array, size_t offset, Address address, size_t bytes, bool toArray,
                  bool streaming) {
  uint8_t* data = rangeOf(array, offset, bytes);
  auto* native = reinterpret_cast<uint8_t*>(address);
  return {toArray ? data : native, toArray ? native : data, bytes, streaming};
}

// No JavaScript runs on this thread during the call, so the array cannot be detached under the other threads.
void hostCopy(const Call&, Napi::TypedArray array, size_t offset, Address address, size_t bytes, bool toArray,
              bool streaming, unsigned threads) {
  copyInParallel(planCopy(array, offset, address, bytes, toArray, streaming), threads, kPartBytes);
}

Napi::Value hostCopyAsync(const Call& call, Napi::TypedArray array, size_t offset, Address address,
                          size_t bytes, bool toArray, bool streaming) {
  const HostCopy copy = planCopy(array, offset, address, bytes, toArray, streaming);
  return call.instance.jobs.run(
      call.env, [copy] { copyAlone(copy); }, {}, array);
}

// Threads that touch the same new huge page would each clear one, so each takes whole pages.
void copyBetweenArrays(const Call&, Napi::TypedArray to, Napi::TypedArray from, size_t offset,
                       bool hasHugePages, bool streaming, unsigned threads) {
  const auto [data, bytes] = bytesOf(to);
  copyInParallel({data, rangeOf(from, offset, bytes), bytes, streaming}, threads,
                 hasHugePages ? kHugePage : kPartBytes);
}

void adviseHugePages(const Call&, Napi::TypedArray array) {
  const auto [data, size] = bytesOf(array);
  const size_t skipped = -reinterpret_cast<uintptr_t>(data) % kHugePage;
  if (size > skipped) madvise(data + skipped, (size - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace

void exportHostCopy(Napi::Object exports) {
  GPU_EXPORT(hostCopy);
  GPU_EXPORT(hostCopyAsync);
  GPU_EXPORT(copyBetweenArrays);
  GPU_EXPORT(adviseHugePages);
}

}  // namespace gpu
