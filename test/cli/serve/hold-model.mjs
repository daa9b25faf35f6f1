// SIGUSR2 holds the model's runs, and the next lets them go. With LOSE_DEVICE, it loses the device instead.
import { Device, GpuError } from 'gpu-streams';
import { Model } from 'gpu-streams/models';

let gate;
let release;
process.on('SIGUSR2', () => {
  if (process.env.LOSE_DEVICE) return;
  release?.();
  release = undefined;
  gate = gate
    ? undefined
    : new Promise((resolve) => {
        // As a run on a device does, it keeps the process alive.
        const timer = setInterval(() => {}, 1000);
        release = () => resolve(clearInterval(timer));
      });
  console.log(gate ? 'held' : 'released');
});

const { run } = Model.prototype;
Model.prototype.run = async function (...args) {
  await gate;
  return run.apply(this, args);
};

if (process.env.LOSE_DEVICE) {
  const lost = new Promise((resolve) =>
    process.on('SIGUSR2', () => resolve(new GpuError('DEVICE_FAULT', 'The device is lost'))),
  );
  Object.defineProperty(Device.prototype, 'lost', { get: () => lost });
}
