#include "pictures/resample.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <vector>

namespace gpu::pictures {
namespace {

using Lanes = float __attribute__((vector_size(16)));
using WholeLanes = int32_t __attribute__((vector_size(16)));

// For each pixel of the result along one axis, the weights of a run of the source's pixels.
struct Filter {
  Filter(Axis axis, size_t size, size_t sourceSize) {
    if (axis.first < 0 || axis.count < 1 || size_t(axis.first) + axis.count > sourceSize) {
      throw std::out_of_range("The crop is outside the picture");
    }
    const float support = std::max(std::abs(axis.step), 1.0f);
    for (size_t i = 0; i < size; ++i) {
      const float centre = axis.origin + (i + 0.5f) * axis.step;
      const int first = std::clamp(static_cast<int>(centre - support + 0.5f), 0, axis.count - 1);
      const int end = std::clamp(static_cast<int>(centre + support + 0.5f), first + 1, axis.count);
      runs.push_back({size_t(first), size_t(end - first), weights.size()});
      float total = 0;
      for (int at = first; at < end; ++at) {
        total += weights.emplace_back(std::max(support - std::abs(at + 0.5f - centre), 1e-6f));
      }
      std::for_each(weights.end() - (end - first), weights.end(), [=](float& weight) { weight /= total; });
    }
  }

  struct Run {
    size_t first;
    size_t count;
    size_t weights;
  };
  std::vector<Run> runs;
  std::vector<float> weights;
};

void addRow(float* __restrict line, const uint8_t* __restrict row, size_t count, float weight) {
  for (size_t i = 0; i < count; ++i) line[i] += weight * row[i];
}

template <class Value>
void resampleTo(const Pixels& source, Axis x, Axis y, const Form& form, Value* target) {
  const Filter across(x, form.width, source.width);
  const Filter down(y, form.height, source.height);
  const auto* levels = reinterpret_cast<const Value*>(form.levels);
  const size_t planeStep = form.isPlanar ? form.width * form.height : 1;
  const size_t pixelStep = form.isPlanar ? 1 : form.channels;
  const size_t channels = source.channels;
  std::vector<float> line(x.count * channels + 1);  // The last pixel is read as four lanes too.
  for (const auto& rows : down.runs) {
    std::fill(line.begin(), line.end(), 0.0f);
    for (size_t i = 0; i < rows.count; ++i) {
      const size_t pixel = (y.first + rows.first + i) * source.width + x.first;
      addRow(line.data(), source.data + pixel * channels, line.size() - 1, down.weights[rows.weights + i]);
    }
    for (const auto& columns : across.runs) {
      Lanes sum = {0.5f, 0.5f, 0.5f, 0.5f};
      for (size_t i = 0; i < columns.count; ++i) {
        Lanes pixel;
        std::memcpy(&pixel, &line[(columns.first + i) * channels], sizeof pixel);
        sum += across.weights[columns.weights + i] * pixel;
      }
      const WholeLanes rgb = __builtin_convertvector(sum, WholeLanes);
      const auto level = [&](int channel) { return std::min(rgb[channel], 255); };
      if (form.channels == 1) {
        *target = levels[(19595 * level(0) + 38470 * level(1) + 7471 * level(2) + 32768) >> 16];
      } else {
        for (int c = 0; c < 3; ++c) target[c * planeStep] = levels[256 * c + level(c)];
      }
      target += pixelStep;
    }
  }
}

}  // namespace

void resample(const Pixels& source, Axis x, Axis y, const Form& form, uint8_t* target) {
  if (form.valueBytes == 1) return resampleTo(source, x, y, form, target);
  if (form.valueBytes == 2) return resampleTo(source, x, y, form, reinterpret_cast<uint16_t*>(target));
  resampleTo(source, x, y, form, reinterpret_cast<uint32_t*>(target));
}

}  // namespace gpu::pictures
