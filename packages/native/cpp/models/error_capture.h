#pragma once

#include <string>

namespace gpu::models {

// Collects what this thread writes to std::cerr while it lives, which is the only place where PyTorch's C
// interface says why a call failed. Other threads' text passes through, and so does any that nobody takes.
class ErrorCapture {
 public:
  ErrorCapture();
  ~ErrorCapture();
  ErrorCapture(const ErrorCapture&) = delete;
  ErrorCapture& operator=(const ErrorCapture&) = delete;

  // The text that the innermost capture of this thread has collected, which is then not printed.
  static std::string take();

 private:
  std::string text_;
  std::string* outer_;
};

}  // namespace gpu::models
