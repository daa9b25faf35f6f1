#pragma once

#include <cstddef>
#include <cstdint>

namespace gpu::pictures {

// Decodes a JPEG in colour on this thread, with the libvips that sharp has loaded. That spares a small
// picture sharp's pipeline and libvips's threads, which are a quarter of its cost. False if the picture is
// not of this size, or libvips has anything to say about it.
bool decodeWithVips(const uint8_t* jpeg, size_t size, int width, int height, uint8_t* pixels);

}  // namespace gpu::pictures
