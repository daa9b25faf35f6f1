import type { Device, Stream } from 'gpu-streams';
import type { Frame } from './frames.js';

const SOURCE = `
  // The Sobel gradient of each colour channel, with the border pixels repeated outwards.
  __kernel void sobel(__global uchar* out, __global const uchar* image, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    for (int channel = 0; channel < 3; channel++) {
      int across = 0, down = 0;
      for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
          int row = min(max(y + dy, 0), height - 1), column = min(max(x + dx, 0), width - 1);
          int value = image[3 * (row * width + column) + channel];
          across += value * dx * (dy == 0 ? 2 : 1);
          down += value * dy * (dx == 0 ? 2 : 1);
        }
      }
      float strength = sqrt((float)(across * across + down * down));
      out[3 * (y * width + x) + channel] = (uchar)fmin(strength + 0.5f, 255.0f);
    }
  }`;

/** Compiles the filter, and gives a job that turns a frame into a picture of its edges. */
export async function edgeFilter(device: Device): Promise<(frame: Frame, stream: Stream) => Promise<Frame>> {
  const program = await device.compile(SOURCE);
  const sobel = program.kernel('sobel', ['u8*', 'const u8*', 'i32', 'i32']);
  return async (frame, stream) => {
    const { width, height, pixels } = frame;
    using image = await device.allocAsync('u8', pixels.length);
    using edges = await device.allocAsync('u8', pixels.length);
    stream.write(image, pixels, { borrow: true });
    stream.launch(sobel, { threads: [width, height], block: [32, 8] }, [edges, image, width, height]);
    return { ...frame, pixels: await stream.read(edges) };
  };
}
