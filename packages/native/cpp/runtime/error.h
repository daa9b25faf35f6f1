#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace gpu {

// Becomes a GpuError with the same fields when it reaches JavaScript.
struct Error : std::runtime_error {
  Error(const char* code, const std::string& message, std::string operation = {},
        std::string driverError = {})
      : std::runtime_error(message),
        code(code),
        operation(std::move(operation)),
        driverError(std::move(driverError)) {}

  // Whether the device is lost, rather than this one call.
  bool isFault() const { return std::string_view(code) == "DEVICE_FAULT"; }

  const char* code;
  std::string operation;
  std::string driverError;
  std::string log;
};

inline Error compileError(const char* operation, std::string driverError, const std::string& log) {
  Error error("COMPILE", "The program does not compile (" + driverError + ")\n" + log, operation,
              driverError);
  error.log = log;
  return error;
}

}  // namespace gpu
