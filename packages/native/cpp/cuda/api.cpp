#include "cuda/api.h"

#include "runtime/library.h"

namespace gpu::cuda {
namespace {

const char* textOf(Result (*lookUp)(Result, const char**), Result result) {
  const char* text = nullptr;
  return lookUp(result, &text) == kSuccess ? text : "an unknown CUDA error";
}

Error describe(const Api& driver, const char* code, Result result, const char* operation) {
  const std::string name = textOf(driver.cuGetErrorName, result);
  return Error(code,
               std::string(operation) + ": " + textOf(driver.cuGetErrorString, result) + " (" + name + ")",
               operation, name);
}

Api load() {
  const Library library({"libcuda.so.1"}, "NO_DEVICE");
  Api driver{};
#define X(name, ...) library.require(driver.name, #name);
  GPU_CUDA_ENTRIES(X)
#undef X
#define X(name, ...) library.find(driver.name, #name);
  GPU_CUDA_OPTIONAL_ENTRIES(X)
#undef X
  if (const Result result = driver.cuInit(0)) throw describe(driver, "NO_DEVICE", result, "cuInit");
  return driver;
}

// After one of these, every call in the context fails.
bool isSticky(Result result) {
  return result == kIllegalAddress || result == kLaunchTimeout || result == kAssert ||
         result == kEccUncorrectable || result == kLinkUncorrectable || result == kContextDestroyed ||
         (result >= kHardwareStackError && result <= kLaunchFailed);
}

const char* codeOf(Result result) {
  if (isSticky(result)) return "DEVICE_FAULT";
  if (result == kOutOfMemory) return "OUT_OF_MEMORY";
  return result == kNotSupported ? "UNSUPPORTED" : "DRIVER";
}

}  // namespace

const Api& api() {
  static const Api driver = load();
  return driver;
}

const char* errorName(Result result) { return textOf(api().cuGetErrorName, result); }

void fail(Result result, const char* operation) { throw describe(api(), codeOf(result), result, operation); }

}  // namespace gpu::cuda
