#include "opencl/discovery.h"

#include <algorithm>
#include <cstdlib>

#include "runtime/signal_guard.h"

namespace gpu::opencl {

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
