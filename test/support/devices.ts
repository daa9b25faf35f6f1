import { listDevices, openDevice } from 'gpu-streams';
import { describe, onTestFinished } from 'vitest';

const only = process.env.GPU_STREAMS_DEVICE;

/** Every device present, or just the one that GPU_STREAMS_DEVICE names. */
export const devices = (await listDevices()).filter((info) => !only || info.id === only);
if (devices.length === 0) {
  await openDevice(); // Throws the library's own account of what is missing.
}

/** The first CUDA device among them, if there is one. */
export const cuda = devices.find(({ backend }) => backend === 'cuda');
if (!cuda && process.env.GPU_STREAMS_TEST_CUDA)
  throw new Error('GPU_STREAMS_TEST_CUDA is set, but there is no CUDA device. See "gpu-streams info"');

// Starting a CUDA context takes a third of a second, so one opening keeps it alive between the tests of a file.
const anchors = new Map();

/** Opens a device that closes when the running test ends, even if that test left a stream held. */
export async function openForTest(info = devices[0], options = {}) {
  if (info.backend === 'cuda' && !anchors.has(info.id)) anchors.set(info.id, await openDevice(info.id));
  const device = await openDevice(info.id, options);
  onTestFinished(() => device.close({ signal: AbortSignal.timeout(20_000) }));
  return device;
}

/** Declares a suite once per device. `body` gets `{ info, open }`. */
export function onEachDevice(title, body) {
  for (const info of devices) {
    describe(`${title} on ${info.id} (${info.name})`, () => {
      body({ info, open: (options = {}) => openForTest(info, options) });
    });
  }
}
