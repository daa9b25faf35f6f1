#include "pictures/resample.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace gpu::pictures {
namespace {

using Lanes = float __attribute__((vector_size(16)));
using WholeLanes = int32_t __attribute__((vector_size(16)));

float triangle(float distance) { return std::max(1 - distance, 0.0f); }

float cubic(float d) {
  return d < 1 ? (1.5f * d - 2.5f) * d * d + 1 : d < 2 ? ((-0.5f * d + 2.5f) * d - 4) * d + 2 : 0;
}

// For each pixel that shows the picture along one axis, the weights of `taps` pixels of the source in a row.
// Some are zero, so that loops have one length.
struct Filter {
  Filter(Axis axis, bool isCubic, size_t size, size_t sourceSize) {
    if (axis.first < 0 || axis.count < 1 || size_t(axis.first) + axis.count > sourceSize || axis.begin < 0 ||
        axis.end < axis.begin || size_t(axis.end) > size) {
      throw std::out_of_range("The crop is outside the picture");
    }
    const float scale = std::max(std::abs(axis.step), 1.0f);
    const float support = isCubic ? 2 * scale : scale;
    taps = std::min(static_cast<int>(std::ceil(2 * support)), axis.count);
    for (int i = axis.begin; i < axis.end; ++i) {
      const float centre = axis.origin + (i + 0.5f) * axis.step;
      const int first =
          firsts.emplace_back(std::clamp(static_cast<int>(centre - support + 0.5f), 0, axis.count - taps));
      float total = 0;
      for (int at = first; at < first + taps; ++at) {
        const float distance = std::abs(at + 0.5f - centre) / scale;
        total += weights.emplace_back(isCubic ? cubic(distance) : triangle(distance));
      }
      std::for_each(weights.end() - taps, weights.end(), [=](float& weight) { weight /= total; });
    }
  }

  int taps;
  std::vector<int> firsts;
  std::vector<float> weights;
};

void addRow(float* __restrict line, const uint8_t* __restrict row, size_t count, float weight) {
  for (size_t i = 0; i < count; ++i) line[i] += weight * row[i];
}

// Makes a row of levels, four to a pixel. With `kTaps` at 0, it takes the filter's number.
template <int kTaps>
void filterLine(const float* line, size_t channels, const Filter& filter, WholeLanes* row) {
  const int taps = kTaps > 0 ? kTaps : filter.taps;
  const float* weight = filter.weights.data();
  for (const int first : filter.firsts) {
    Lanes sum = {0.5f, 0.5f, 0.5f, 0.5f};
    for (int i = 0; i < taps; ++i) {
      Lanes pixel;
      std::memcpy(&pixel, line + (first + i) * channels, sizeof pixel);
      sum += *weight++ * pixel;
    }
    *row++ = __builtin_convertvector(sum, WholeLanes);
  }
}

template <class Value>
void lookUp(const std::vector<WholeLanes>& row, const Form& form, Value* __restrict target) {
  const auto* levels = reinterpret_cast<const Value*>(form.levels);
  const size_t plane = form.isPlanar ? form.width * form.height : 1;
  const size_t step = form.isPlanar ? 1 : form.channels;
  const bool isGrey = form.channels == 1;
  for (const WholeLanes& rgb : row) {
    if (isGrey) {
      *target = levels[std::min((19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + 32768) >> 16, 255)];
    } else {
      for (int c = 0; c < 3; ++c) target[c * plane] = levels[256 * c + std::min(rgb[c], 255)];
    }
    target += step;
  }
}

template <class Value>
void resampleTo(const Pixels& source, Axis x, Axis y, const Form& form, Value* target) {
  const Filter across(x, form.isCubic, form.width, source.width);
  const Filter down(y, form.isCubic, form.height, source.height);
  const size_t channels = source.channels;
  const auto filter = across.taps == 2   ? filterLine<2>
                      : across.taps == 3 ? filterLine<3>
                      : across.taps == 4 ? filterLine<4>
                                         : filterLine<0>;
  std::vector<float> line(x.count * channels + 1);  // The last pixel is read as four lanes too.
  const WholeLanes background = {form.background & 255, form.background >> 8 & 255,
                                 form.background >> 16 & 255};
  const std::vector<WholeLanes> padding(form.width, background);
  std::vector<WholeLanes> row = padding;
  const float* weight = down.weights.data();
  for (int at = 0; at < static_cast<int>(form.height); ++at) {
    const bool isShown = at >= y.begin && at < y.end;
    if (isShown) {
      std::fill(line.begin(), line.end(), 0.0f);
      for (int i = 0; i < down.taps; ++i, ++weight) {
        const size_t pixel = (y.first + down.firsts[at - y.begin] + i) * source.width + x.first;
        if (*weight != 0) addRow(line.data(), source.data + pixel * channels, line.size() - 1, *weight);
      }
      filter(line.data(), channels, across, row.data() + x.begin);
      if (form.isCubic) {
        for (WholeLanes& rgb : row) rgb = rgb < 0 ? 0 : rgb > 255 ? 255 : rgb;
      }
    }
    lookUp(isShown ? row : padding, form, target);
    target += form.width * (form.isPlanar ? 1 : form.channels);
  }
}

void resampleOnce(const Pixels& source, Axis x, Axis y, const Form& form, uint8_t* target) {
  if (form.valueBytes == 1) return resampleTo(source, x, y, form, target);
  if (form.valueBytes == 2) return resampleTo(source, x, y, form, reinterpret_cast<uint16_t*>(target));
  resampleTo(source, x, y, form, reinterpret_cast<uint32_t*>(target));
}

}  // namespace

void resample(const Pixels& source, Axis x, Axis y, const Form& form, uint8_t* target) {
  if (!form.isCubic) return resampleOnce(source, x, y, form, target);
  // Pillow resizes across first and keeps levels between its passes, which cuts off the filter's overshoot.
  std::array<uint8_t, 3 * 256> levels;
  std::iota(levels.begin(), levels.end(), 0);
  const Form between{form.width, size_t(std::max(y.count, 0)), 3, false, true, 0, levels.data(), 1};
  std::vector<uint8_t> pixels(3 * between.width * between.height);
  resampleOnce(source, x, {y.first, y.count, 0, 1, 0, y.count}, between, pixels.data());
  y.first = 0;
  resampleOnce({pixels.data(), between.width, between.height, 3},
               {0, int32_t(form.width), 0, 1, x.begin, x.end}, y, form, target);
}

}  // namespace gpu::pictures
