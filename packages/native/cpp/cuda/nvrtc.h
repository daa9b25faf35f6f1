#pragma once

#include "backend.h"

namespace gpu::nvrtc {

struct Description {
  std::string path;
  int major = 0;
  int minor = 0;
  std::vector<int> architectures;
};

struct Input {
  std::string source;
  std::vector<std::string> options;
  std::vector<std::string> headerNames;
  std::vector<std::string> headerTexts;
  // C++ names, such as "gemm<32>", to instantiate.
  std::vector<std::string> expressions;
};

struct Output {
  // A cubin, or PTX if the options name a virtual architecture.
  Bytes code;
  std::string log;
  // One for each of the input's expressions.
  std::vector<std::string> symbols;
};

// Both are slow, and need no device. `library` is a path, or a name for the dynamic loader to look up.
// Several versions may be open at once.
Description open(const std::string& library);
Output compile(const std::string& library, const Input& input);

}  // namespace gpu::nvrtc
