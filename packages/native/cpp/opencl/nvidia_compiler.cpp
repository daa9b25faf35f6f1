#include "opencl/nvidia_compiler.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "opencl/build.h"
#include "opencl/discovery.h"
#include "runtime/imports.h"
#include "runtime/library.h"

namespace gpu::opencl {
namespace {

struct Platform {
  Api api{};
  std::vector<RawDevice> devices;
};

const Library& library() {
  static const Library opened({"libnvidia-opencl.so.1"}, "UNSUPPORTED");
  return opened;
}

// The compiler counts its warnings and errors on the standard error stream. The log has all of them.
ssize_t writeUnlessConsole(int file, const void* bytes, size_t count) {
  return file == STDERR_FILENO ? static_cast<ssize_t>(count) : write(file, bytes, count);
}

void silenceCompiler() {
  try {
    void (*inside)() = nullptr;
    Library({"libnvidia-nvvm.so.4"}, "UNSUPPORTED").require(inside, "nvvmVersion");
    replaceImport(reinterpret_cast<void*>(inside), "write", reinterpret_cast<void*>(writeUnlessConsole));
  } catch (const Error&) {
    // A driver that keeps its compiler elsewhere still compiles.
  }
}

Platform start() {
  const std::lock_guard lock(discoveryMutex);
  void* (*findExtension)(const char*) = nullptr;
  library().require(findExtension, "clGetExtensionFunctionAddress");
  const auto getPlatforms =
      reinterpret_cast<decltype(Api::clGetPlatformIDs)>(findExtension("clIcdGetPlatformIDsKHR"));
  const auto platforms = getPlatforms ? listAll<RawPlatform>(getPlatforms) : std::vector<RawPlatform>();
  if (platforms.empty()) throw unsupported("NVIDIA's OpenCL library has no platform");

  // By cl_khr_icd, every object starts with a pointer to its driver's table of functions.
  void* const* table = *reinterpret_cast<void* const* const*>(platforms[0]);
  Platform platform;
#define X(name, index) platform.api.name = reinterpret_cast<decltype(Api::name)>(table[index]);
  GPU_OPENCL_DISPATCH(X)
#undef X
  platform.devices = listAll<RawDevice>(platform.api.clGetDeviceIDs, platforms[0], kTypeAll);
  silenceCompiler();
  return platform;
}

const Platform& platform() {
  static const auto* started = new Platform(start());
  return *started;
}

RawDevice deviceWith(const Bytes& uuid) {
  for (RawDevice device : platform().devices) {
    const auto own = query<std::array<uint8_t, 16>>(platform().api.clGetDeviceInfo, device, kDeviceUuid);
    if (std::equal(own.begin(), own.end(), uuid.begin(), uuid.end())) return device;
  }
  throw unsupported("NVIDIA's OpenCL platform does not have this device");
}

}  // namespace

std::string NvidiaCompiler::libraryPath() { return library().path(); }

NvidiaCompiler::NvidiaCompiler(const Bytes& uuid)
    : device_(deviceWith(uuid)),
      context_(own(
          create("clCreateContext", platform().api.clCreateContext, nullptr, 1, &device_, nullptr, nullptr),
          platform().api.clReleaseContext)) {}

NvidiaCompiler::Output NvidiaCompiler::compile(const std::string& source, const std::string& options) const {
  const Api& driver = platform().api;
  const Build build = buildSource(driver, context_.get(), device_, source.c_str(), options);
  std::string ptx(query<size_t>(driver.clGetProgramInfo, build.program.get(), kBinarySizes) + 1, '\0');
  char* destination = ptx.data();
  check(driver.clGetProgramInfo(build.program.get(), kBinaries, sizeof destination, &destination, nullptr),
        "clGetProgramInfo");
  return {ptx.c_str(), build.descriptions};
}

}  // namespace gpu::opencl
