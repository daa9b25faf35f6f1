#include "pictures/jpeg.h"

#include <cstring>
#include <numeric>
#include <optional>
#include <string_view>

#include "pictures/scan.h"

namespace gpu::pictures {
namespace {

// Bytes that read as zeros past their end.
struct Span {
  const uint8_t* data;
  size_t size;

  uint32_t operator[](size_t at) const { return at < size ? data[at] : 0; }
  uint32_t word(size_t at, bool isLittle = false) const {
    return (*this)[at + isLittle] << 8 | (*this)[at + !isLittle];
  }
  Span from(size_t at) const { return at < size ? Span{data + at, size - at} : Span{data, 0}; }
  bool startsWith(std::string_view text) const {
    return size >= text.size() && std::memcmp(data, text.data(), text.size()) == 0;
  }
};

// 0 if it names none.
int32_t orientationIn(Span tiff) {
  const bool isLittle = tiff.startsWith("II");
  const auto word = [&](size_t at) { return tiff.word(at, isLittle); };
  const auto number = [&](size_t at) { return word(at + 2 * isLittle) << 16 | word(at + 2 * !isLittle); };
  const size_t directory = number(4);
  for (size_t i = 0, at = directory + 2; i < word(directory) && at + 12 <= tiff.size; ++i, at += 12) {
    if (word(at) != 0x112) continue;
    const uint32_t value = word(at + 2) == 4 ? number(at + 8) : word(at + 8);
    return value >= 1 && value <= 8 ? value : 1;
  }
  return 0;
}

int32_t orientationInXmp(Span xmp) {
  constexpr std::string_view kName = "tiff:Orientation";
  const std::string_view text(reinterpret_cast<const char*>(xmp.data), xmp.size);
  const size_t at = text.find(kName);
  if (at == text.npos) return 0;
  const Span value = xmp.from(at + kName.size());
  const uint32_t digit = value.startsWith("=\"") ? value[2] : value.startsWith(">") ? value[1] : 0;
  return digit >= '1' && digit <= '8' ? digit - '0' : 0;
}

// Takes in the segments that come before the first scan.
class Header {
 public:
  Survey result;

  // False for a segment that no plain JPEG has.
  bool add(uint8_t marker, Span body) {
    if (marker == 0xc0) return addFrame(body);
    if (marker == 0xc4) return addHuffmanTables(body);
    if (marker == 0xdb) addQuantizers(body);
    if (marker == 0xdd) interval_ = body.word(0);
    if (marker == 0xe1) addMetadata(body);
    if (marker == 0xee && body.startsWith("Adobe")) isRgb_ |= body[11] != 1;
    return marker == 0xdb || marker == 0xdd || marker == 0xfe || (marker >= 0xe0 && marker <= 0xef);
  }

  // `body` is the header of the scan, whose data go on to `end`.
  Kind judge(Span body, const uint8_t* end) const {
    const size_t components = frame_[5];
    if (frame_.size == 0 || isOdd_ || (components == 3 && isRgb_)) return Kind::kOther;
    if (body[0] != components || body.size != 4 + 2 * components) return Kind::kOther;
    if (body.word(body.size - 3) != 63 || body[body.size - 1] != 0) return Kind::kOther;
    const auto count = [](size_t pixels, size_t blocks) { return (pixels + 8 * blocks - 1) / (8 * blocks); };
    const size_t units = count(result.width, result.across) * count(result.height, result.down);
    Scan scan{body.data + body.size, end, {}, units, interval_};
    for (size_t i = 0; i < components; ++i) {
      const uint32_t tables = body[2 + 2 * i];
      const uint32_t quantizer = frame_[8 + 3 * i];
      if (body[1 + 2 * i] != frame_[6 + 3 * i] || (tables & 0xee) != 0) return Kind::kOther;
      const Scan::Block block{&tables_[0][tables >> 4], &tables_[1][tables & 1]};
      if (!block.dc->isDefined() || !block.ac->isDefined()) return Kind::kOther;
      if (quantizer > 3 || !hasQuantizer_[quantizer]) return Kind::kOther;
      scan.blocks.insert(scan.blocks.end(), i == 0 ? result.across * result.down : 1, block);
    }
    constexpr Kind kKinds[] = {Kind::kPlain, Kind::kCutShort, Kind::kDamaged, Kind::kOther};
    return kKinds[static_cast<int>(checkScan(scan))];
  }

 private:
  bool addFrame(Span body) {
    const uint32_t components = body[5];
    if (frame_.size > 0 || body[0] != 8 || body.size != 6 + 3 * components) return false;
    frame_ = body;
    result.height = body.word(1);
    result.width = body.word(3);
    const uint32_t luma = body[7];
    result.across = luma >> 4;
    result.down = luma & 15;
    isRgb_ |= body[6] == 'R';
    if (result.width == 0 || result.height == 0) return false;
    if (components == 1) return luma == 0x11;
    const bool isKnown = luma == 0x11 || luma == 0x21 || luma == 0x12 || luma == 0x22 || luma == 0x41;
    return components == 3 && isKnown && body[10] == 0x11 && body[13] == 0x11;
  }

  bool addHuffmanTables(Span body) {
    while (body.size > 17) {
      const size_t symbols = std::accumulate(body.data + 1, body.data + 17, size_t{0});
      if ((body[0] & 0xee) != 0 || symbols > 256 || body.size < 17 + symbols) return false;
      if (!tables_[body[0] >> 4][body[0] & 1].define(body.data + 1, body.data + 17)) return false;
      body = body.from(17 + symbols);
    }
    return body.size == 0;
  }

  void addQuantizers(Span body) {
    for (; body.size >= 65 && body[0] < 4; body = body.from(65)) hasQuantizer_[body[0]] = true;
    isOdd_ |= body.size > 0;
  }

  // As in Pillow, XMP's orientation counts only if EXIF has none.
  void addMetadata(Span body) {
    if (body.startsWith({"Exif\0\0", 6}) && !exif_) exif_ = orientationIn(body.from(6));
    if (body.startsWith("http://ns.adobe.com/xap/1.0/")) xmp_ = orientationInXmp(body);
    result.orientation = exif_.value_or(0) > 0 ? *exif_ : std::max(xmp_, 1);
  }

  Span frame_{};
  HuffmanTable tables_[2][2];
  bool hasQuantizer_[4] = {};
  size_t interval_ = 0;
  std::optional<int32_t> exif_;
  int32_t xmp_ = 0;
  bool isRgb_ = false;
  bool isOdd_ = false;
};

}  // namespace

Survey survey(const uint8_t* data, size_t size) {
  Span rest{data, size};
  if (rest.word(0) != 0xffd8) return {};
  Header header;
  for (rest = rest.from(2); rest[0] == 0xff;) {
    const uint8_t marker = rest[1];
    const size_t length = rest.word(2);
    if (length < 2 || length + 2 > rest.size) break;
    const Span body{rest.data + 4, length - 2};
    if (marker == 0xda) header.result.kind = header.judge(body, data + size);
    if (!header.add(marker, body)) break;
    rest = rest.from(length + 2);
  }
  return header.result;
}

}  // namespace gpu::pictures
