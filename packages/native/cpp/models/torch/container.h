#pragma once

#include <memory>
#include <vector>

#include "models/runner.h"
#include "models/torch/api.h"

namespace gpu::models::torch {

// An unpacked .pt2 file.
struct Package {
  std::string folder;
  // The compiled model, with its weights.
  std::string library;
  // Whether the model calls operators that have no C function, which libtorch's dispatcher must then run.
  bool usesDispatcher = false;
  size_t outputCount = 0;
};

// A compiled model with its weights in memory. It takes one call at a time.
class Container {
 public:
  virtual ~Container() = default;

  // An output that the model gives as None is null.
  virtual std::vector<OwnedTensor> run(const std::vector<OwnedTensor>& inputs, Handle stream) = 0;

  std::string inputTree;
  std::string outputTree;
};

// `device` is "cpu", "cuda:0" and so on.
std::unique_ptr<Container> openPlainContainer(const Package& package, const std::string& device);
std::unique_ptr<Container> openDispatchingContainer(const Package& package, const std::string& device);

}  // namespace gpu::models::torch
