#include "gather/region.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

namespace gpu::gather {
namespace {

uint8_t* map(size_t size, int protection, int flags, int fd) {
  if (size == 0) return nullptr;
  void* start = mmap(nullptr, size, protection, flags, fd, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  madvise(start, size, MADV_DONTFORK);  // Or spawning a child process would copy the page tables.
  return static_cast<uint8_t*>(start);
}

}  // namespace

Region::Region(size_t size)
    : size_(size), data_(map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1)) {}

Region::Region(int fd, size_t size, std::string name) : Region(0) {
  if (size == 0) return;
  fd_ = fcntl(fd, F_DUPFD_CLOEXEC, 0);
  if (fd_ < 0) throw std::system_error(errno, std::generic_category(), "dup");
  data_ = map(size, PROT_READ, MAP_SHARED, fd_);
  size_ = size;
  lastPage_ = (size - 1) & ~static_cast<size_t>(sysconf(_SC_PAGESIZE) - 1);
  name_ = std::move(name);
}

Region::~Region() {
  if (data_) munmap(data_, size_);
  if (fd_ >= 0) close(fd_);
}

uint8_t* Region::writable(size_t offset, size_t count) {
  if (fd_ >= 0 || offset > size_ || count > size_ - offset) throw std::out_of_range("Cannot write there");
  return data_ + offset;
}

bool Region::hasShrunk() const {
  struct stat status;
  return fstat(fd_, &status) == 0 && static_cast<size_t>(status.st_size) < size_;
}

void Region::throwUnreadable() const {
  const char* cause = hasShrunk() ? "it has shrunk since it was opened" : "it shrank, or its storage failed";
  throw std::runtime_error("Cannot read " + name_ + ": " + cause);
}

}  // namespace gpu::gather
