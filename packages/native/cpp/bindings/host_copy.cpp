#include "bindings/host_copy.h"

#include <cstring>

#include "bindings/bind.h"

namespace gpu {
namespace {

struct HostCopy {
  void* to;
  const void* from;
  size_t bytes;

  void operator()() const { std::memcpy(to, from, bytes); }
};

HostCopy planCopy(Napi::TypedArray array, size_t offset, Address address, size_t bytes, bool toArray) {
  const auto [data, size] = bytesOf(array);
  if (offset > size || bytes > size - offset) {
    throw Napi::TypeError::New(array.Env(),
                               "The array was detached or shrunk while its transfer was pending");
  }
  auto* native = reinterpret_cast<uint8_t*>(address);
  return toArray ? HostCopy{data + offset, native, bytes} : HostCopy{native, data + offset, bytes};
}

void hostCopy(const Call&, Napi::TypedArray array, size_t offset, Address address, size_t bytes,
              bool toArray) {
  planCopy(array, offset, address, bytes, toArray)();
}

Napi::Value hostCopyAsync(const Call& call, Napi::TypedArray array, size_t offset, Address address,
                          size_t bytes, bool toArray) {
  return call.instance.jobs.run(call.env, planCopy(array, offset, address, bytes, toArray), {}, array);
}

}  // namespace

void exportHostCopy(Napi::Object exports) {
  GPU_EXPORT(hostCopy);
  GPU_EXPORT(hostCopyAsync);
}

}  // namespace gpu
