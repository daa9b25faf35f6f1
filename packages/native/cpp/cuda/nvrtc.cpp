#include "cuda/nvrtc.h"

#include <csignal>
#include <filesystem>
#include <map>
#include <mutex>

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
  X(int, nvrtcAddNameExpression, RawProgram, const char*) \
  X(int, nvrtcGetLoweredName, RawProgram, const char*, const char**) \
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

struct Compiler : Api {
  explicit Compiler(const std::string& file) {
    const Library library({file}, "UNSUPPORTED");
#define X(result, name, ...) library.require(name, #name);
    GPU_NVRTC_ENTRIES(X)
#undef X
    replaceImport(reinterpret_cast<void*>(nvrtcCompileProgram), "signal",
                  reinterpret_cast<void*>(leaveSignalAlone));
    description.path = library.path();
    check(nvrtcVersion(&description.major, &description.minor));
    int count = 0;
    check(nvrtcGetNumSupportedArchs(&count));
    description.architectures.resize(count);
    check(nvrtcGetSupportedArchs(description.architectures.data()));

    // NVRTC opens this by name at its first compile, and the pip wheel's has no run path to find it by.
    const auto builtins =
        "libnvrtc-builtins.so." + std::to_string(description.major) + "." + std::to_string(description.minor);
    dlopen(std::filesystem::path(description.path).replace_filename(builtins).c_str(), RTLD_NOW | RTLD_LOCAL);
  }

  void check(int result) const {
    if (result == 0) return;
    const std::string name = nvrtcGetErrorString(result);
    throw Error("DRIVER", "NVRTC failed with " + name, "compile", name);
  }

  Bytes fetch(RawProgram program, int (*getSize)(RawProgram, size_t*), int (*get)(RawProgram, char*)) const {
    size_t size = 0;
    check(getSize(program, &size));
    Bytes bytes(size);
    if (size > 0) check(get(program, reinterpret_cast<char*>(bytes.data())));
    return bytes;
  }

  Description description;
};

const Compiler& compilerIn(const std::string& library) {
  static std::mutex mutex;
  static auto* opened = new std::map<std::string, Compiler>();  // A compile may outlast static destructors.
  const std::lock_guard lock(mutex);
  return opened->try_emplace(library, library).first->second;
}

std::vector<const char*> pointersTo(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  for (const auto& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

}  // namespace

Description open(const std::string& library) { return compilerIn(library).description; }

Output compile(const std::string& library, const Input& input) {
  const Compiler& api = compilerIn(library);
  RawProgram raw = nullptr;
  api.check(
      api.nvrtcCreateProgram(&raw, input.source.c_str(), "source", static_cast<int>(input.headerNames.size()),
                             pointersTo(input.headerTexts).data(), pointersTo(input.headerNames).data()));
  const Owned<RawProgram> program(raw, [&api](RawProgram owned) { api.nvrtcDestroyProgram(&owned); });
  for (const auto& expression : input.expressions)
    api.check(api.nvrtcAddNameExpression(raw, expression.c_str()));

  const int result =
      api.nvrtcCompileProgram(raw, static_cast<int>(input.options.size()), pointersTo(input.options).data());
  Bytes log = api.fetch(raw, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
  log.push_back(0);
  Output output{{}, reinterpret_cast<char*>(log.data()), {}};
  if (result != 0) throw compileError("compile", api.nvrtcGetErrorString(result), output.log);

  output.code = api.fetch(raw, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN);
  if (output.code.empty()) output.code = api.fetch(raw, api.nvrtcGetPTXSize, api.nvrtcGetPTX);
  for (const auto& expression : input.expressions) {
    const char* symbol = nullptr;
    api.check(api.nvrtcGetLoweredName(raw, expression.c_str(), &symbol));
    output.symbols.push_back(symbol);
  }
  return output;
}

}  // namespace gpu::nvrtc

#if __has_include(<nvrtc.h>)
#include <nvrtc.h>
#define X(result, name, ...) GPU_CHECK_ENTRY(gpu::nvrtc::Api, name)
GPU_NVRTC_ENTRIES(X)
#undef X
#endif
