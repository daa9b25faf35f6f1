#include "opencl/discovery.h"

#include <dlfcn.h>

#include <algorithm>
#include <csignal>
#include <cstring>

namespace gpu::opencl {
namespace {

// Drivers built on LLVM install its signal handlers over Node's, and those drop the application's listeners
// when they fire. This takes them out again. PoCL's own SIGFPE handler stays, since it is what lets a kernel
// divide by zero.
class SignalGuard {
 public:
  SignalGuard() {
    for (int number = 1; number < kSignals; ++number) sigaction(number, nullptr, &saved_[number]);
  }

  ~SignalGuard() {
    for (int number = 1; number < kSignals; ++number) {
      if (number != SIGFPE && handledByDriver(number)) sigaction(number, &saved_[number], nullptr);
    }
  }

 private:
  // The application may have set a handler of its own meanwhile, which must stay.
  static bool handledByDriver(int number) {
    struct sigaction action {};
    Dl_info owner{};
    sigaction(number, nullptr, &action);
    return dladdr(reinterpret_cast<void*>(action.sa_handler), &owner) &&
           std::strstr(owner.dli_fname, ".so") && !std::strstr(owner.dli_fname, "libnode") &&
           !std::strstr(owner.dli_fname, ".node");
  }

  static constexpr int kSignals = 32;
  struct sigaction saved_[kSignals] = {};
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
  const SignalGuard guard;
  std::vector<RawDevice> usable;
  for (RawPlatform platform : listAll<RawPlatform>(api().clGetPlatformIDs)) {
    const auto devices = listAll<RawDevice>(api().clGetDeviceIDs, platform, kTypeAll);
    std::copy_if(devices.begin(), devices.end(), std::back_inserter(usable), hasSvm);
  }
  return usable;
}

}  // namespace

const std::vector<RawDevice>& usableDevices() {
  // PoCL's first initialisation is not thread-safe; a static's is.
  static const auto* devices = new std::vector<RawDevice>(discover());
  return *devices;
}

}  // namespace gpu::opencl
