import type { Connection } from '../driver/connection.js';
import type { WaitMode } from '../driver/device-info.js';

/** The choices of scheduling that differ from one kind of device to another. */
export interface Policy {
  readonly wait: WaitMode;
  /** Which steps go to the submission thread. */
  readonly handsOver: 'never' | 'bursts' | 'all';
  /** Whether each of the driver's callbacks occupies a stream of its own. */
  readonly sideStreams: boolean;
}

/**
 * A CPU device neither polls nor has a submission thread, since either would take a core from its kernels.
 * Tests set `GPU_STREAMS_TEST_POLICY` to run a GPU's paths on any device: to `gpu`, or to `thread`, which also
 * gives the thread every step that it can take.
 */
export function policyFor({ info, traits }: Connection, wait: WaitMode): Policy {
  const forced = process.env.GPU_STREAMS_TEST_POLICY;
  const likeGpu = info.kind === 'gpu' || forced === 'gpu' || forced === 'thread';
  return {
    wait: wait === 'adaptive' && !likeGpu ? 'sleep' : wait,
    handsOver: forced === 'thread' ? 'all' : likeGpu ? 'bursts' : 'never',
    sideStreams: traits.wakeUp !== 'event-callback' || (likeGpu && info.kind === 'cpu'),
  };
}
