export { type Bench, defineSuite, type Suite } from './bench.js';
export {
  CORE,
  longestHold,
  measureEach,
  measurePer,
  startCpuMeter,
  timeEach,
  timePer,
  withCpu,
} from './meters.js';
export type { Peer } from './peer.js';
export type { Comparison, Round, Samples } from './rounds.js';
export { median, summarise } from './statistics.js';
