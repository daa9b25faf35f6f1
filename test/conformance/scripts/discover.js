// Prints the devices that this process sees, and which of them it gets by default or why it gets none.
import { listDevices, openDevice } from 'gpu-streams';

const outcome = await openDevice().then(
  ({ info }) => ({ opened: info.id }),
  ({ code, message }) => ({ code, message }),
);
console.log(JSON.stringify({ devices: await listDevices(), ...outcome }));
