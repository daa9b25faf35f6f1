#include "cuda/nvrtc.h"

#include <csignal>

#include "runtime/abi.h"
#include "runtime/imports.h"
#include "runtime/library.h"
#include "runtime/owned.h"

namespace gpu::nvrtc {
namespace {

using RawProgram = struct OpaqueProgram*;

// clang-format off
#define GPU_NVRTC_ENTRIES(X) \
  X(const char*, nvrtcGetErrorString, int) \
  X(int, nvrtcVersion, int*, int*) \
  X(int, nvrtcGetNumSupportedArchs, int*) \
  X(int, nvrtcGetSupportedArchs, int*) \
  X(int, nvrtcCreateProgram, RawProgram*, const char*, const char*, int, const char* const*, const char* const*) \
  X(int, nvrtcDestroyProgram, RawProgram*) \
  X(int, nvrtcCompileProgram, RawProgram, int, const char* const*) \
  X(int, nvrtcGetProgramLogSize, RawProgram, size_t*) \
  X(int, nvrtcGetProgramLog, RawProgram, char*) \
  X(int, nvrtcGetCUBINSize, RawProgram, size_t*) \
  X(int, nvrtcGetCUBIN, RawProgram, char*) \
  X(int, nvrtcGetPTXSize, RawProgram, size_t*) \
  X(int, nvrtcGetPTX, RawProgram, char*)
// clang-format on

struct Api {
#define X(result, name, ...) result (*name)(__VA_ARGS__);
  GPU_NVRTC_ENTRIES(X)
#undef X
};

// During its first compile NVRTC takes over SIGINT and SIGTERM, and crashes if one comes. It then puts Node's
// handlers back without their flags, after which Ctrl-C loops for ever. So it gets this in place of signal().
sighandler_t leaveSignalAlone(int, sighandler_t) { return SIG_DFL; }

const Api& api(const std::vector<std::string>& candidates = {}) {
  static const Api loaded = [&] {
    const Library library(candidates, "UNSUPPORTED");
    Api entries{};
#define X(result, name, ...) library.require(entries.name, #name);
    GPU_NVRTC_ENTRIES(X)
#undef X
    replaceImport(reinterpret_cast<void*>(entries.nvrtcCompileProgram), "signal",
                  reinterpret_cast<void*>(leaveSignalAlone));
    return entries;
  }();
  return loaded;
}

void check(int result) {
  if (result == 0) return;
  const std::string name = api().nvrtcGetErrorString(result);
  throw Error("DRIVER", "NVRTC failed with " + name, "compile", name);
}

Bytes fetch(RawProgram program, int (*getSize)(RawProgram, size_t*), int (*get)(RawProgram, char*)) {
  size_t size = 0;
  check(getSize(program, &size));
  Bytes bytes(size);
  if (size > 0) check(get(program, reinterpret_cast<char*>(bytes.data())));
  return bytes;
}

std::string targetOption(int architecture) {
  int count = 0;
  check(api().nvrtcGetNumSupportedArchs(&count));
  std::vector<int> supported(count);
  check(api().nvrtcGetSupportedArchs(supported.data()));
  int best = 0;
  for (int candidate : supported) {
    if (candidate <= architecture && candidate > best) best = candidate;
  }
  if (best == 0) throw unsupported("This NVRTC is too new for sm_" + std::to_string(architecture));
  return (best == architecture ? "-arch=sm_" : "-arch=compute_") + std::to_string(best);
}

}  // namespace

std::string open(const std::vector<std::string>& candidates) {
  int major = 0, minor = 0;
  check(api(candidates).nvrtcVersion(&major, &minor));
  return std::to_string(major) + "." + std::to_string(minor);
}

Bytes compile(const std::string& source, std::vector<std::string> options, int architecture) {
  RawProgram raw = nullptr;
  check(api().nvrtcCreateProgram(&raw, source.c_str(), "source", 0, nullptr, nullptr));
  const Owned<RawProgram> program(raw, [](RawProgram owned) { api().nvrtcDestroyProgram(&owned); });

  options.insert(options.begin(), targetOption(architecture));
  std::vector<const char*> arguments;
  for (const auto& option : options) arguments.push_back(option.c_str());
  if (const int result =
          api().nvrtcCompileProgram(raw, static_cast<int>(arguments.size()), arguments.data())) {
    Bytes log = fetch(raw, api().nvrtcGetProgramLogSize, api().nvrtcGetProgramLog);
    log.push_back(0);
    throw compileError("compile", api().nvrtcGetErrorString(result), reinterpret_cast<char*>(log.data()));
  }
  Bytes cubin = fetch(raw, api().nvrtcGetCUBINSize, api().nvrtcGetCUBIN);
  return cubin.empty() ? fetch(raw, api().nvrtcGetPTXSize, api().nvrtcGetPTX) : cubin;
}

}  // namespace gpu::nvrtc

#if __has_include(<nvrtc.h>)
#include <nvrtc.h>
#define X(result, name, ...) GPU_CHECK_ENTRY(gpu::nvrtc::Api, name)
GPU_NVRTC_ENTRIES(X)
#undef X
#endif
