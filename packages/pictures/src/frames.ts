import type { Device } from 'gpu-streams';
import { finishAll, UNCLEARED } from '#support';
import {
  type Backend,
  type BackendSettings,
  type Batch,
  type DecodeItem,
  type DeviceTarget,
  type Frame,
  isFrame,
} from './backend.js';
import { alignUp, groupsOf, maxPixelBytes, poolSizeFor } from './grouping.js';
import { loadResize } from './resize-kernel.js';

/** Uploads raw frames, and resizes them on the device. */
export class FrameBackend implements Backend {
  readonly #settings: BackendSettings;

  constructor(settings: BackendSettings) {
    this.#settings = settings;
  }

  async prepare(): Promise<void> {
    const { device, warmsUp } = this.#settings;
    if (device && warmsUp) await loadResize(device);
  }

  async decode(items: readonly DecodeItem[], batch: Batch): Promise<void> {
    const { maxPixels } = batch.recipe;
    const frames = items.filter((item): item is DecodeItem<Frame> => isFrame(item.picture));
    if (frames.length === 0) return;
    for (const item of frames)
      if (item.picture.width * item.picture.height > maxPixels)
        item.fault = `it has more than ${maxPixels} pixels, which is maxPixels`;
    const device = this.#settings.device as Device;
    const whole = frames.filter(({ fault }) => !fault);
    for (const group of groupsOf(whole, bytesOf, maxPixelBytes(device)))
      await resizeFrames(device, group, batch as Batch<DeviceTarget>);
  }
}

const bytesOf = ({ picture: { width, height, channels } }: DecodeItem<Frame>) =>
  alignUp(width * height * channels);

async function resizeFrames(
  device: Device,
  items: DecodeItem<Frame>[],
  batch: Batch<DeviceTarget>,
): Promise<void> {
  const { stream } = batch.target;
  let end = 0;
  const frames = items.map((item) => {
    end += bytesOf(item);
    return { ...item.picture, item, start: end - bytesOf(item), orientation: 1 };
  });
  const resize = await loadResize(device);
  using pixels = await device.allocAsync('u8', poolSizeFor(end), UNCLEARED);
  const writes = frames.map(({ data, start, width, height, channels }) => {
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.length);
    return stream.write(pixels.subarray(start, start + width * height * channels), bytes, { borrow: true });
  });
  resize(stream, pixels, frames, batch);
  await finishAll(writes);
}
