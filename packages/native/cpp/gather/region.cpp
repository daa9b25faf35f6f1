#include "gather/region.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <system_error>
#include <vector>

namespace gpu::gather {
namespace {

// All regions together take at most one in this many of the descriptors that the process may have.
constexpr rlim_t kDescriptorShare = 8;

Owned<uint8_t*> map(size_t size, int protection, int flags, int fd, size_t start) {
  if (size == 0) return {};
  void* address = mmap(nullptr, size, protection, flags, fd, static_cast<off_t>(start));
  if (address == MAP_FAILED) {
    const bool mayBeCount = errno == ENOMEM && fd >= 0;
    throw std::system_error(errno, std::generic_category(),
                            mayBeCount ? "mmap, whose limit on files is vm.max_map_count" : "mmap");
  }
  madvise(address, size, MADV_DONTFORK);  // Or spawning a child process would copy the page tables.
  return Owned<uint8_t*>(static_cast<uint8_t*>(address), [size](uint8_t* pages) { munmap(pages, size); });
}

// A copy of `fd`, or -1 if the regions have had their share.
Owned<int> spareDescriptor(int fd) {
  static std::atomic<rlim_t> held{0};
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const int copy = held < limit.rlim_cur / kDescriptorShare ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
  if (copy < 0) return Owned<int>(-1);
  ++held;
  return Owned<int>(copy, [](int owned) {
    close(owned);
    --held;
  });
}

}  // namespace

size_t pageSize() {
  static const auto size = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

Region::Region(size_t size, std::string name)
    : size_(size),
      name_(std::move(name)),
      mapping_(map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
      data_(mapping_.get()) {}

Region::Region(int fd, size_t start, size_t size, std::string name) : size_(size), name_(std::move(name)) {
  if (size == 0) return;
  const size_t lead = start % pageSize();
  mapping_ = map(lead + size, PROT_READ, MAP_SHARED, fd, start - lead);
  data_ = mapping_.get() + lead;
  descriptor_ = spareDescriptor(fd);
  fileEnd_ = start + size;
  lastPage_ = std::max((fileEnd_ - 1) / pageSize() * pageSize(), start) - start;
  findMark(fd);
}

void Region::findMark(int fd) {
  std::vector<uint8_t> tail(size_ - lastPage_);
  const ssize_t count = pread(fd, tail.data(), tail.size(), static_cast<off_t>(fileEnd_ - tail.size()));
  if (count < 0) throw std::system_error(errno, std::generic_category(), "read");
  if (static_cast<size_t>(count) < tail.size()) throw std::runtime_error("it has shrunk since it was opened");
  const auto last = std::find_if(tail.rbegin(), tail.rend(), [](uint8_t byte) { return byte != 0; });
  hasMark_ = last != tail.rend();
  mark_ = size_ - 1 - (hasMark_ ? last - tail.rbegin() : 0);
}

uint8_t* Region::writable(size_t offset, size_t count) {
  if (isFile() || offset > size_ || count > size_ - offset) throw std::out_of_range("Cannot write there");
  return data_ + offset;
}

Region::Pages Region::pages(size_t offset, size_t count) const {
  if (offset > size_ || count > size_ - offset) throw std::out_of_range("The range is past its region's end");
  const size_t lead = reinterpret_cast<uintptr_t>(data_ + offset) % pageSize();
  return {data_ + offset - lead, (lead + count + pageSize() - 1) / pageSize() * pageSize()};
}

void Region::request(size_t offset, size_t count) const {
  // One call reads no more than the disk's read-ahead size, which is rarely less than this.
  constexpr size_t kMostAtOnce = 128 * 1024;
  if (!isFile()) return;
  const auto [start, bytes] = pages(offset, count);
  for (size_t done = 0; done < bytes; done += kMostAtOnce) {
    madvise(start + done, std::min(kMostAtOnce, bytes - done), MADV_WILLNEED);
  }
}

void Region::evict(size_t offset, size_t count) const {
  const auto [start, bytes] = pages(offset, count);
  if (isFile()) madvise(start, bytes, MADV_DONTNEED);
}

size_t Region::residentBytes() const {
  if (!isFile()) return size_;
  const auto [start, bytes] = pages(0, size_);
  std::vector<unsigned char> flags;
  size_t resident = 0;
  for (size_t done = 0; done < bytes; done += flags.size() * pageSize()) {
    flags.assign(std::min<size_t>((bytes - done) / pageSize(), 1 << 16), 0);
    mincore(start + done, flags.size() * pageSize(), flags.data());
    resident += std::count_if(flags.begin(), flags.end(), [](unsigned char flag) { return flag & 1; });
  }
  return std::min(resident * pageSize(), size_);
}

bool Region::hasShrunk(bool isMarkGone) const {
  struct stat status;
  if (descriptor_.get() < 0 || fstat(descriptor_.get(), &status) != 0) return isMarkGone;
  return static_cast<size_t>(status.st_size) < fileEnd_;
}

void Region::throwUnreadable() const {
  const char* doubt = hasShrunk(false) ? "" : ", or its storage has failed";
  throw std::runtime_error("Cannot read " + name_ + ": it has shrunk since it was opened" + doubt);
}

}  // namespace gpu::gather
