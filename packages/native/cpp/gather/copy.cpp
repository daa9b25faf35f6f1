#include "gather/copy.h"

#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace gpu::gather {
namespace {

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

void copyStreaming(uint8_t* to, const uint8_t* from, size_t bytes) {
  size_t done = 0;
#ifdef __SSE2__
  // Only whole cache lines gain from streaming stores, and only in runs.
  constexpr size_t kWorthwhile = 1024;
  if (bytes >= kWorthwhile) {
    done = -reinterpret_cast<uintptr_t>(to) % kCacheLine;
    std::memcpy(to, from, done);
    for (; done + kCacheLine <= bytes; done += kCacheLine) {
      const auto* source = reinterpret_cast<const __m128i*>(from + done);
      auto* target = reinterpret_cast<__m128i*>(to + done);
      for (int i = 0; i < 4; ++i) _mm_stream_si128(target + i, _mm_loadu_si128(source + i));
    }
  }
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

void finishStreaming() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace gpu::gather
