#include "gather/copy.h"

#include <algorithm>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace gpu::gather {
namespace {

constexpr size_t kPrefetchBytes = 4096;

template <class Word, class Swap>
void swapWords(uint8_t* to, const uint8_t* from, size_t bytes, Swap swap) {
  for (size_t i = 0; i < bytes; i += sizeof(Word)) {
    Word word;
    std::memcpy(&word, from + i, sizeof word);
    word = swap(word);
    std::memcpy(to + i, &word, sizeof word);
  }
}

}  // namespace

void copySwapped(uint8_t* to, const uint8_t* from, size_t bytes, size_t elementBytes) {
  if (elementBytes == 2) {
    swapWords<uint16_t>(to, from, bytes, [](uint16_t word) { return __builtin_bswap16(word); });
  } else if (elementBytes == 4) {
    swapWords<uint32_t>(to, from, bytes, [](uint32_t word) { return __builtin_bswap32(word); });
  } else {
    swapWords<uint64_t>(to, from, bytes, [](uint64_t word) { return __builtin_bswap64(word); });
  }
}

void prefetchRow(const uint8_t* row, size_t bytes) {
  for (size_t at = 0; at < std::min(bytes, kPrefetchBytes); at += kCacheLine) __builtin_prefetch(row + at);
}

void copyStreaming(uint8_t* to, const uint8_t* from, size_t bytes, const uint8_t* next) {
#ifdef __SSE2__
  // Only whole cache lines gain from streaming stores, and only in runs.
  constexpr size_t kWorthwhile = 1024;
  if (bytes >= kWorthwhile) {
    size_t done = -reinterpret_cast<uintptr_t>(to) % kCacheLine;
    std::memcpy(to, from, done);
    for (; done + kCacheLine <= bytes; done += kCacheLine) {
      // A line fetched for each line copied is a sixth faster than fetching in bursts.
      const size_t ahead = done + std::min(bytes, kPrefetchBytes);
      __builtin_prefetch(ahead < bytes ? from + ahead : next + (ahead - bytes));
      const auto* source = reinterpret_cast<const __m128i*>(from + done);
      auto* target = reinterpret_cast<__m128i*>(to + done);
      for (int i = 0; i < 4; ++i) _mm_stream_si128(target + i, _mm_loadu_si128(source + i));
    }
    std::memcpy(to + done, from + done, bytes - done);
    return;
  }
#endif
  prefetchRow(next, bytes);
  std::memcpy(to, from, bytes);
}

void fillWith(uint8_t* to, size_t bytes, const uint8_t* value, size_t valueBytes,
              [[maybe_unused]] bool streaming) {
  uint64_t word = 0;
  std::memcpy(&word, value, valueBytes);
  for (size_t bits = 8 * valueBytes; bits < 64; bits *= 2) word |= word << bits;
  uint64_t line[kCacheLine / sizeof word];
  std::fill_n(line, kCacheLine / sizeof word, word);
  size_t done = 0;
#ifdef __SSE2__
  const size_t lead = -reinterpret_cast<uintptr_t>(to) % kCacheLine;
  if (streaming && lead % valueBytes == 0 && lead + kCacheLine <= bytes) {
    std::memcpy(to, line, lead);
    const __m128i words = _mm_set1_epi64x(static_cast<int64_t>(word));
    for (done = lead; done + kCacheLine <= bytes; done += kCacheLine) {
      for (int i = 0; i < 4; ++i) _mm_stream_si128(reinterpret_cast<__m128i*>(to + done) + i, words);
    }
  }
#endif
  for (; done + kCacheLine <= bytes; done += kCacheLine) std::memcpy(to + done, line, kCacheLine);
  if (done < bytes) std::memcpy(to + done, line, bytes - done);
}

void finishStreaming() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace gpu::gather
