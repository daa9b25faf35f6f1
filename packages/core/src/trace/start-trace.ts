// `Device` lies in a lower layer and knows nothing of traces, so its method is added here.

import { INTERNAL } from '#support';
import { Device } from '../api/device.js';
import { TraceRecording } from './trace.js';

declare module '../api/device.js' {
  interface DeviceExtensions {
    /**
     * Times, on the device, every command queued from now until the recording is stopped.
     *
     * @throws `UNSUPPORTED` while another trace of this device is running.
     */
    startTrace(): TraceRecording;
  }
}

Device.prototype.startTrace = function startTrace() {
  return new TraceRecording(INTERNAL, this.engine);
};
