#include "pictures/scan.h"

#include <algorithm>
#include <functional>

namespace gpu::pictures {

bool HuffmanTable::define(const uint8_t* counts, const uint8_t* symbols) {
  short_.fill({});
  uint32_t code = 0;
  int32_t index = 0;
  for (int length = 1; length <= 16; ++length, code *= 2) {
    const uint32_t end = code + counts[length - 1];
    if (end > 1u << length) return false;
    shift_[length] = index - static_cast<int32_t>(code);
    limit_[length] = end << (16 - length);
    for (; code < end; ++code, ++index) {
      if (length > 8) continue;
      const Code entry{static_cast<uint8_t>(length), symbols[index]};
      std::fill_n(&short_[code << (8 - length)], 1 << (8 - length), entry);
    }
  }
  symbols_ = symbols;
  return true;
}

inline HuffmanTable::Code HuffmanTable::find(uint32_t bits) const {
  if (const Code code = short_[bits >> 8]; code.length > 0) return code;
  for (uint8_t length = 9; length <= 16; ++length) {
    if (bits < limit_[length]) return {length, symbols_[int32_t(bits >> (16 - length)) + shift_[length]]};
  }
  return {};
}

namespace {

struct Stretch {
  const uint8_t* begin;
  const uint8_t* end;
};

// Reads a stretch that has no markers, and ones after it.
class Bits {
 public:
  explicit Bits(Stretch stretch) : next_(stretch.begin), end_(stretch.end) {}

  uint32_t peek() {
    if (count_ < 32) refill();
    return window_ >> 48;
  }
  void skip(int bits) {
    window_ <<= bits;
    count_ -= bits;
  }
  // Negative past the end.
  ptrdiff_t left() const { return 8 * (end_ - next_) + count_ - invented_; }
  // Whether only the ones that fill the last byte are left.
  bool isAtPadding() {
    const uint32_t top = peek() >> 8;
    return left() >= 0 && left() < 8 && top == 0xff;
  }

 private:
  void refill() {
    for (; count_ <= 56; count_ += 8) {
      uint64_t byte = 0xff;
      if (next_ == end_) {
        invented_ += 8;
      } else {
        byte = *next_++;
        if (byte == 0xff && next_ < end_) ++next_;  // A zero is stuffed after it.
      }
      window_ |= byte << (56 - count_);
    }
  }

  const uint8_t* next_;
  const uint8_t* end_;
  uint64_t window_ = 0;
  int count_ = 0;
  ptrdiff_t invented_ = 0;
};

// Passes over one MCU. After bits that are no code it goes on with the next block, and returns false.
bool skipUnit(const Scan& scan, Bits& bits) {
  bool isSound = true;
  for (const auto& block : scan.blocks) {
    for (int k = 0; k < 64;) {
      const auto [length, symbol] = (k == 0 ? block.dc : block.ac)->find(bits.peek());
      bits.skip(std::max(length + (symbol & 15), 1));
      isSound &= length > 0;
      if (length == 0 || (k > 0 && (symbol & 15) == 0 && symbol != 0xf0)) break;
      k += k == 0 ? 1 : (symbol >> 4) + 1;
    }
  }
  return isSound;
}

// Huffman codes that are read from anywhere soon fall into step. If they then end with an MCU, the stretch
// has almost surely not been cut.
bool endsWithUnit(const Scan& scan, Stretch stretch) {
  for (const ptrdiff_t bytes : {384, 1536, 6144}) {
    if (stretch.end - stretch.begin < 2 * bytes) break;
    Bits bits({stretch.end - bytes, stretch.end});
    while (bits.left() > 0) {
      if (skipUnit(scan, bits) && bits.isAtPadding()) return true;
    }
  }
  return false;
}

// Cameras leave bytes after the last MCU, so those count as damage only if the stretch is suspect anyway.
ScanState follow(const Scan& scan, Stretch stretch, size_t units, bool hasHole) {
  Bits bits(stretch);
  for (size_t unit = 0; unit < units; ++unit) {
    const bool isSound = skipUnit(scan, bits);
    if (bits.left() < 0) return ScanState::kCutShort;
    if (!isSound) return ScanState::kDamaged;
  }
  const bool isRestZero = std::all_of(stretch.end - bits.left() / 8, stretch.end, std::logical_not<>());
  return hasHole && !isRestZero ? ScanState::kDamaged : ScanState::kWhole;
}

constexpr ptrdiff_t kPiece = 128;

// The first marker from `next` on, or `end`. The loop over a piece is written so that it is vectorised.
const uint8_t* findMarker(const uint8_t* next, const uint8_t* end, bool& hasHole) {
  for (; end - next > kPiece; next += kPiece) {
    uint8_t markers = 0;
    uint8_t any = 0;
    for (ptrdiff_t i = 0; i < kPiece; ++i) {
      markers |= (next[i] == 0xff ? 0xff : 0) & next[i + 1];
      any |= next[i];
    }
    hasHole |= any == 0;
    if (markers != 0) break;
  }
  for (; end - next > 1; ++next) {
    if (next[0] == 0xff && next[1] != 0) return next;
  }
  return end;
}

}  // namespace

ScanState checkScan(const Scan& scan) {
  const size_t interval = scan.interval > 0 ? scan.interval : scan.units;
  const uint8_t* next = scan.begin;
  for (size_t done = 0, restarts = 0;; ++restarts) {
    bool hasHole = false;
    const Stretch stretch{next, findMarker(next, scan.fileEnd, hasHole)};
    next = std::find_if(stretch.end, scan.fileEnd, [](uint8_t byte) { return byte != 0xff; });
    if (next == scan.fileEnd) return ScanState::kCutShort;
    const uint8_t marker = *next++;
    const size_t units = std::min(interval, scan.units - done);
    done += units;
    const bool isLast = done == scan.units;
    const bool isExpected = marker == (isLast ? 0xd9 : 0xd0 + restarts % 8);
    if (!isExpected && !isLast) return marker == 0xd9 ? ScanState::kCutShort : ScanState::kUnusual;
    if (hasHole || !isExpected || (isLast && !endsWithUnit(scan, stretch))) {
      const ScanState state = follow(scan, stretch, units, hasHole);
      if (state != ScanState::kWhole) return isExpected ? state : ScanState::kDamaged;
    }
    if (isLast) return isExpected ? ScanState::kWhole : ScanState::kUnusual;
  }
}

}  // namespace gpu::pictures
