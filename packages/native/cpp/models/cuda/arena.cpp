#include "models/cuda/arena.h"

#include <mutex>

#include "cuda/api.h"
#include "runtime/driver_gate.h"

namespace gpu::models {
namespace {

using cuda::api;

constexpr size_t kPageBytes = 8 << 20;

size_t roundUp(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

struct Block {
  Address end;
  uint64_t identity;
};

// The blocks of every arena, by their starts. No call of the driver is made under the mutex.
struct Ledger {
  std::mutex mutex;
  std::map<Address, Block> blocks;
  // The end of each arena's range, by its start.
  std::map<Address, Address> ranges;
  // The driver counts its own allocations from 1.
  uint64_t nextIdentity = uint64_t{1} << 63;

  bool hasBlockIn(Address start, Address end) const {
    const auto after = blocks.lower_bound(end);
    return after != blocks.begin() && std::prev(after)->second.end > start;
  }

  bool isInArena(Address address) const {
    const auto after = ranges.upper_bound(address);
    return after != ranges.begin() && std::prev(after)->second > address;
  }

  size_t bytesIn(Address start, Address end) const {
    size_t bytes = 0;
    for (auto at = blocks.lower_bound(start); at != blocks.end() && at->first < end; ++at) {
      bytes += at->second.end - at->first;
    }
    return bytes;
  }
};

Ledger& ledger() {
  static auto* ledger = new Ledger;  // Never destroyed: runtimes free memory in static destructors.
  return *ledger;
}

thread_local Arena* current = nullptr;

}  // namespace

Arena::Arena(std::shared_ptr<ModelState> state) : state_(std::move(state)) {
  size_t total = 0;
  GPU_CU(cuCtxGetDevice, &device_);
  GPU_CU(cuDeviceTotalMem_v2, &total, device_);
  capacity_ = roundUp(total, kPageBytes);
  GPU_CU(cuMemAddressReserve, &start_, capacity_, kPageBytes, 0, 0);
  const std::lock_guard lock(ledger().mutex);
  ledger().ranges[start_] = start_ + capacity_;
}

Arena::~Arena() {
  trim();
  if (!pages_.empty()) {
    static auto* abandoned = new std::vector<decltype(pages_)>;
    const std::lock_guard lock(ledger().mutex);
    abandoned->push_back(std::move(pages_));
    return;
  }
  {
    const std::lock_guard lock(ledger().mutex);
    ledger().ranges.erase(start_);
  }
  api().cuMemAddressFree(start_, capacity_);
}

Arena::Current::Current(Arena& arena) : outer_(std::exchange(current, &arena)) {}

Arena::Current::~Current() { current = outer_; }

Owned<Address> Arena::allocate(size_t bytes) {
  return Owned<Address>(place(bytes), [](Address block) { freeForRuntime(reinterpret_cast<void*>(block)); });
}

void Arena::trim() {
  for (auto page = pages_.begin(); page != pages_.end();) {
    std::unique_lock lock(ledger().mutex);
    const bool isUsed = ledger().hasBlockIn(page->first, page->first + kPageBytes);
    lock.unlock();
    page = isUsed ? std::next(page) : pages_.erase(page);
  }
}

size_t Arena::takePeak() {
  const size_t peak = peak_ - baseline_;
  const std::lock_guard lock(ledger().mutex);
  peak_ = baseline_ = ledger().bytesIn(start_, start_ + capacity_);
  return peak;
}

// Takes the first gap that is large enough, so equal runs get equal addresses.
Address Arena::place(size_t wanted) {
  const auto tooLarge = [&] {
    return Error("OUT_OF_MEMORY", "The device is out of memory for " + std::to_string(wanted) + " bytes",
                 "run");
  };
  if (wanted > capacity_) throw tooLarge();
  const size_t bytes = roundUp(std::max<size_t>(wanted, 1), kAlignment);
  Address start = start_;
  {
    const std::lock_guard lock(ledger().mutex);
    auto& blocks = ledger().blocks;
    auto next = blocks.lower_bound(start);
    for (; next != blocks.end() && contains(next->first) && next->first - start < bytes; ++next) {
      start = next->second.end;
    }
    if (!contains(start + bytes - 1)) throw tooLarge();
    blocks.emplace_hint(next, start, Block{start + bytes, ledger().nextIdentity++});
    peak_ = std::max(peak_, ledger().bytesIn(start_, start_ + capacity_));
  }
  try {
    mapPages(start, start + bytes);
  } catch (...) {
    freeForRuntime(reinterpret_cast<void*>(start));
    throw;
  }
  return start;
}

void Arena::mapPages(Address start, Address end) {
  std::optional<SlowCall> mapping;
  for (Address page = start - (start - start_) % kPageBytes; page < end; page += kPageBytes) {
    if (pages_.count(page)) continue;
    if (!mapping) mapping.emplace(SlowCall::Shuts::JavaScriptGates);
    const cuda::PageProperties properties{cuda::kPagesPinned, 0, cuda::kPagesOnDevice, device_, {}};
    unsigned long long memory = 0;
    GPU_CU(cuMemCreate, &memory, kPageBytes, &properties, 0);
    const Owned<unsigned long long> untilMapped(memory, api().cuMemRelease);
    GPU_CU(cuMemMap, page, kPageBytes, 0, memory, 0);
    state_->counters.deviceBytes += kPageBytes;
    Owned<Address> mapped(page, [state = state_](Address address) {
      api().cuMemUnmap(address, kPageBytes);
      state->counters.deviceBytes -= kPageBytes;
    });
    const cuda::PageAccess access{cuda::kPagesOnDevice, device_, cuda::kPagesWritable};
    GPU_CU(cuMemSetAccess, page, kPageBytes, &access, 1);
    pages_.emplace(page, std::move(mapped));
  }
}

void* allocateForRuntime(size_t bytes) {
  Address address = 0;
  if (bytes == 0) return nullptr;
  if (current) {
    address = current->place(bytes);
  } else {
    GPU_CU(cuMemAlloc_v2, &address, bytes);
  }
  return reinterpret_cast<void*>(address);
}

void freeForRuntime(void* block) {
  const auto address = reinterpret_cast<Address>(block);
  std::unique_lock lock(ledger().mutex);
  if (!block || ledger().blocks.erase(address) > 0) return;
  lock.unlock();
  api().cuMemFree_v2(address);
}

uint64_t identityOf(Address address) {
  std::unique_lock lock(ledger().mutex);
  if (ledger().isInArena(address)) {
    if (!ledger().hasBlockIn(address, address + 1)) return 0;
    return std::prev(ledger().blocks.upper_bound(address))->second.identity;
  }
  lock.unlock();
  unsigned long long identity = 0;
  return api().cuPointerGetAttribute(&identity, cuda::kPointerBufferId, address) == cuda::kSuccess ? identity
                                                                                                   : 0;
}

}  // namespace gpu::models
