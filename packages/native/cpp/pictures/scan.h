#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace gpu::pictures {

// One Huffman table of a JPEG.
class HuffmanTable {
 public:
  struct Code {
    uint8_t length;  // 0 if the bits are no code.
    uint8_t symbol;
  };

  // Takes the 16 counts of a DHT segment and their symbols. False if there are more codes than fit.
  bool define(const uint8_t* counts, const uint8_t* symbols);
  bool isDefined() const { return symbols_ != nullptr; }
  // The code at the top of 16 bits.
  Code find(uint32_t bits) const;

 private:
  const uint8_t* symbols_ = nullptr;
  std::array<Code, 256> short_{};
  // By length: the first 16 bits past its codes, and what takes a code to the index of its symbol.
  std::array<uint32_t, 17> limit_{};
  std::array<int32_t, 17> shift_{};
};

// The compressed data of a baseline JPEG that has one scan.
struct Scan {
  struct Block {
    const HuffmanTable* dc;
    const HuffmanTable* ac;
  };

  const uint8_t* begin;
  const uint8_t* fileEnd;
  // The blocks of one MCU, which is the unit that repeats.
  std::vector<Block> blocks;
  size_t units;
  // MCUs between restart markers, or 0.
  size_t interval;
};

enum class ScanState { kWhole, kCutShort, kDamaged, kUnusual };

// nvJPEG reports no damage, and its hardware fills what is missing with what it decoded earlier. Following
// all of the codes would take a dozen cores at its rate. So this checks the markers and the last codes, and
// follows the rest only if those are wrong, or if the data have a hole of zeros.
ScanState checkScan(const Scan& scan);

}  // namespace gpu::pictures
