#include "opencl/discovery.h"

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "runtime/signal_guard.h"

namespace gpu::opencl {

// PoCL's first initialisation is not thread-safe. Being exported, this is one lock even for two copies of the
// addon.
__attribute__((visibility("default"))) inline std::mutex discoveryMutex;

namespace {

// Khronos's loader splits this list of drivers in place, which would hide all but the first from child
// processes.
class DriverListGuard {
 public:
  ~DriverListGuard() { std::copy(saved_.begin(), saved_.end(), list_); }

 private:
  char* list_ = std::getenv("OCL_ICD_FILENAMES");
  std::string saved_ = list_ ? list_ : "";
};

bool hasSvm(RawDevice device) {
  uint64_t svm = 0;
  api().clGetDeviceInfo(device, kSvmCapabilities, sizeof svm, &svm, nullptr);  // OpenCL 1 fails, leaving 0.
  return svm & kSvmCoarse;
}

// Finding none is an error code in OpenCL, and an empty list here.
template <class T, class Get, class... Keys>
std::vector<T> listAll(Get get, Keys... keys) {
  uint32_t count = 0;
  if (get(keys..., 0, nullptr, &count) != 0) return {};
  std::vector<T> items(count);
  if (count > 0) check(get(keys..., count, items.data(), nullptr), "listing OpenCL devices");
  return items;
}

std::vector<RawDevice> discover() {
  const std::lock_guard lock(discoveryMutex);
  const SignalGuard signals;
  const DriverListGuard driverList;
  std::vector<RawDevice> usable;
  for (RawPlatform platform : listAll<RawPlatform>(api().clGetPlatformIDs)) {
    const auto devices = listAll<RawDevice>(api().clGetDeviceIDs, platform, kTypeAll);
    std::copy_if(devices.begin(), devices.end(), std::back_inserter(usable), hasSvm);
  }
  return usable;
}

}  // namespace

const std::vector<RawDevice>& usableDevices() {
  static const auto* devices = new std::vector<RawDevice>(discover());
  return *devices;
}

}  // namespace gpu::opencl
