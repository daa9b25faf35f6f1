#pragma once

#include <cstdint>
#include <string>

#include "gather/bus_error.h"
#include "runtime/owned.h"
#include "runtime/registry.h"

namespace gpu::gather {

// Bytes that rows are gathered from: part of a mapped file, or anonymous memory. `name` is for errors.
class Region final : public Resource {
 public:
  // Whole pages of the mapping.
  struct Pages {
    uint8_t* start;
    size_t bytes;
  };

  Region(size_t size, std::string name);
  // Maps `size` bytes of a file from byte `start` on. It reads from the file, and `fd` may be closed
  // afterwards.
  Region(int fd, size_t start, size_t size, std::string name);

  size_t size() const { return size_; }
  const uint8_t* data() const { return data_; }
  const std::string& name() const { return name_; }
  bool isFile() const { return fileEnd_ > 0; }

  // Where to write `count` bytes from `offset` on. Throws for a file, or for a range past the end.
  uint8_t* writable(size_t offset, size_t count);

  // Runs `access`, which reads up to byte `end`, and throws if the file no longer holds all its bytes.
  template <class Access>
  void read(size_t end, const Access& access) const {
    if (!isFile()) return access();
    // Past the end of a file that has shrunk, whole pages fault, but the rest of its new last page reads as
    // zeros. Touching the old last page catches that too, unless it is the same page.
    bool isMarkGone = false;
    const bool survived = survivesBusError([&] {
      access();
      isMarkGone = static_cast<const volatile uint8_t*>(data_)[mark_] == 0 && hasMark_;
    });
    if (!survived || ((isMarkGone || end > lastPage_) && hasShrunk(isMarkGone))) throwUnreadable();
  }

  // The pages that hold some bytes. Throws for a range past the end.
  Pages pages(size_t offset, size_t count) const;
  // Starts reading just these bytes from the disk. A page fault would read megabytes around them.
  void request(size_t offset, size_t count) const;
  // Takes a file's pages out of this process's resident set. They stay in the page cache.
  void evict(size_t offset, size_t count) const;
  // About how many of the bytes are in memory.
  size_t residentBytes() const;

 private:
  void findMark(int fd);
  bool hasShrunk(bool isMarkGone) const;
  [[noreturn]] void throwUnreadable() const;

  size_t size_;
  std::string name_;
  Owned<uint8_t*> mapping_;
  uint8_t* data_ = nullptr;
  // Only so many regions get a descriptor. The others learn that their last page has been cut from the mark.
  Owned<int> descriptor_{-1};
  size_t fileEnd_ = 0;
  size_t lastPage_ = 0;
  // The last byte that is not zero, if the last page has one, and otherwise any byte of that page.
  size_t mark_ = 0;
  bool hasMark_ = false;
};

size_t pageSize();

}  // namespace gpu::gather
