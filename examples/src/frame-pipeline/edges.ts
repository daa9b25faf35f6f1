import type { Device, DeviceBuffer, Stream } from 'gpu-streams';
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
  }

  // The edges of a frame, over those of the frame before at half their strength.
  __kernel void trail(__global uchar* out, __global const uchar* now, __global const uchar* before, uint n) {
    uint i = get_global_id(0);
    if (i < n) out[i] = now[i] > before[i] / 2 ? now[i] : before[i] / 2;
  }`;

/** A frame whose pixels are on the device. */
export interface DeviceFrame extends Omit<Frame, 'pixels'> {
  pixels: DeviceBuffer<'u8'>;
}

/** Compiles the kernels, and gives the stages that use them. None closes a buffer: the pipeline does that. */
export async function edgeStages(device: Device) {
  const program = await device.compile(SOURCE);
  const sobel = program.kernel('sobel', ['u8*', 'const u8*', 'i32', 'i32']);
  const trail = program.kernel('trail', ['u8*', 'const u8*', 'const u8*', 'u32']);

  async function upload(frame: Frame, stream: Stream): Promise<DeviceFrame> {
    const pixels = await device.allocAsync('u8', frame.pixels.length);
    stream.write(pixels, frame.pixels, { borrow: true });
    return { ...frame, pixels };
  }

  async function findEdges(frame: DeviceFrame, stream: Stream): Promise<DeviceFrame> {
    const { width, height } = frame;
    const pixels = await device.allocAsync('u8', frame.pixels.length);
    stream.launch(sobel, { threads: [width, height], block: [32, 8] }, [pixels, frame.pixels, width, height]);
    return { ...frame, pixels };
  }

  async function addTrail(pair: DeviceFrame[], stream: Stream): Promise<DeviceFrame> {
    const [before, now] = pair as [DeviceFrame, DeviceFrame];
    if (before.width !== now.width || before.height !== now.height) return now;
    const pixels = await device.allocAsync('u8', now.pixels.length);
    stream.launch(trail, { threads: pixels.length }, [pixels, now.pixels, before.pixels, pixels.length]);
    return { ...now, pixels };
  }

  return { upload, findEdges, addTrail };
}
