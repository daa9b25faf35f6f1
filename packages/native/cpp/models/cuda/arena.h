#pragma once

// Both runtimes take their device memory from here, so that we know what a graph uses, and can give it back.

#include <map>
#include <memory>

#include "models/executor.h"
#include "runtime/owned.h"

namespace gpu::models {

// One range of addresses, whose pages are mapped as blocks need them. A freed block is reused at once, so all
// the work that uses an arena must be in one order on the device. The device's context must be current.
class Arena {
 public:
  // The pages are counted in the state's `deviceBytes`.
  explicit Arena(std::shared_ptr<ModelState> state);
  // Blocks that a runtime still holds stay mapped for good. libtorch never frees cuBLAS's workspaces.
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // While this lives, the arena serves its thread's calls of `allocateForRuntime`.
  class Current {
   public:
    explicit Current(Arena& arena);
    ~Current();
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    Arena* outer_;
  };

  Owned<Address> allocate(size_t bytes);
  // As much as the device has.
  size_t capacity() const { return capacity_; }
  bool contains(Address address) const { return address - start_ < capacity_; }
  // Unmaps the pages with no block. The device must have finished with them.
  void trim();
  // The most bytes that have been in blocks at once since the last call, beyond those that were then.
  size_t takePeak();

  // Every block starts at a multiple of this. Libraries choose their kernels by alignments up to it.
  static constexpr size_t kAlignment = 256;

 private:
  friend void* allocateForRuntime(size_t bytes);

  Address place(size_t bytes);
  void mapPages(Address start, Address end);

  std::shared_ptr<ModelState> state_;
  int device_ = 0;
  Address start_ = 0;
  size_t capacity_ = 0;
  std::map<Address, Owned<Address>> pages_;
  size_t baseline_ = 0;
  size_t peak_ = 0;
};

// From the current arena. Without one, as for another user of libtorch in the process, from the driver.
void* allocateForRuntime(size_t bytes);
// Any thread may free a block.
void freeForRuntime(void* block);

// A number for the allocation that holds `address`, which no other has had. 0 if there is none.
uint64_t identityOf(Address address);

}  // namespace gpu::models
