#pragma once

#include <cstddef>
#include <cstdint>

namespace gpu::gather {

constexpr size_t kCacheLine = 64;

// Copies elements of 2, 4 or 8 bytes, reversing the bytes of each.
void copySwapped(uint8_t* to, const uint8_t* from, size_t bytes, size_t elementBytes);

// Starts fetching a row that is about to be copied, since the CPU cannot guess where that is.
void prefetchRow(const uint8_t* row, size_t bytes);

// Copies without reading the target into the cache first, which saves a third of the memory traffic.
// Call `finishStreaming` before another thread or a device may look at the target.
// It also prefetches `next`, a row of as many bytes.
void copyStreaming(uint8_t* to, const uint8_t* from, size_t bytes, const uint8_t* next);
void finishStreaming();

// Fills `bytes` with copies of a value of 1, 2, 4 or 8 bytes. With `streaming`, it writes as `copyStreaming`
// does.
void fillWith(uint8_t* to, size_t bytes, const uint8_t* value, size_t valueBytes, bool streaming);

}  // namespace gpu::gather
