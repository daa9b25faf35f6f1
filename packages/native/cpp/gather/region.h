#pragma once

#include <cstdint>
#include <string>

#include "gather/bus_error.h"
#include "runtime/registry.h"

namespace gpu::gather {

// Bytes that rows are gathered from: a mapped file, or anonymous memory.
class Region final : public Resource {
 public:
  explicit Region(size_t size);
  Region(int fd, size_t size, std::string name);
  ~Region() override;

  size_t size() const { return size_; }
  const uint8_t* data() const { return data_; }

  // Where to write `count` bytes from `offset` on. Throws for a file, or for a range past the end.
  uint8_t* writable(size_t offset, size_t count);

  // Runs `access`, which reads up to byte `end`, and throws if the file no longer holds all its bytes.
  template <class Access>
  void read(size_t end, const Access& access) const {
    if (fd_ < 0) return access();
    // Past the end of a file that has shrunk, whole pages fault, but the rest of its new last page reads as
    // zeros. Touching the old last page catches that too, unless it is the same page.
    const bool survived = survivesBusError([&] {
      access();
      static_cast<void>(static_cast<const volatile uint8_t*>(data_)[size_ - 1]);
    });
    if (!survived || (end > lastPage_ && hasShrunk())) throwUnreadable();
  }

 private:
  bool hasShrunk() const;
  [[noreturn]] void throwUnreadable() const;

  size_t size_;
  uint8_t* data_ = nullptr;
  int fd_ = -1;
  size_t lastPage_ = 0;
  std::string name_;
};

}  // namespace gpu::gather
