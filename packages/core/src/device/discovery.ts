import {
  checkChoice,
  checkInteger,
  checkOptions,
  checkString,
  GpuError,
  INTERNAL,
  messageOf,
  withCallerStack,
} from '#support';
import { openNvrtc } from '../compile/nvrtc.js';
import type { DeviceInfo, WaitMode } from '../driver/device-info.js';
import { type BackendName, cudaTargets, devicesOf, loadAddon, openConnection } from '../driver/devices.js';
import { Engine } from '../engine/engine.js';
import { policyFor } from '../engine/policy.js';
import { Memory } from '../memory/memory.js';
import { Device } from './device.js';

/** The options of {@link openDevice}. */
export interface OpenOptions {
  /** How waits learn that work has ended. The default, `adaptive`, always sleeps on a CPU device. */
  wait?: WaitMode | undefined;
  /** The most bytes that the device's buffers may hold at once. No limit by default. */
  memoryLimit?: number | undefined;
}

/** Whether one of the libraries that gpu-streams opens at run time is usable. */
export interface DriverStatus {
  /** The CUDA driver, the compiler of CUDA C++, or OpenCL. */
  name: 'cuda' | 'nvrtc' | 'opencl';
  /** Whether it loaded, and for a driver whether it has a usable device. */
  available: boolean;
  /** What was found, or why nothing was. */
  detail: string;
  /** What to install, when it is not available. */
  remedy?: string;
}

const BACKENDS = ['cuda', 'opencl'] as const;
const REMEDIES = {
  cuda: 'For an NVIDIA GPU, install driver 550 or later.',
  opencl:
    'Install an OpenCL driver with shared virtual memory. To run on the CPU on Debian or Ubuntu: apt install pocl-opencl-icd',
};

interface Survey {
  devices: DeviceInfo[];
  status: DriverStatus;
}

async function survey(backend: BackendName): Promise<Survey> {
  loadAddon();
  let detail = 'the driver reports no usable device';
  try {
    const devices = await devicesOf(backend);
    const names = devices.map(({ id, name }) => `${id} (${name})`).join(', ');
    if (devices.length > 0) return { devices, status: { name: backend, available: true, detail: names } };
  } catch (error) {
    detail = messageOf(error);
  }
  return { devices: [], status: { name: backend, available: false, detail, remedy: REMEDIES[backend] } };
}

/**
 * Every device that can be opened, CUDA's first. Empty, not an error, when there is no driver.
 *
 * @throws Rejects if the addon does not load, with each path that was tried.
 */
export async function listDevices(): Promise<DeviceInfo[]> {
  const devices: DeviceInfo[] = [];
  for (const backend of BACKENDS) devices.push(...(await survey(backend)).devices);
  return devices;
}

/**
 * Tells which drivers are usable, and how to mend those that are not. NVRTC is the one that suits `cuda:0`.
 *
 * @throws Rejects if the addon does not load, with each path that was tried.
 */
export async function probeDrivers(): Promise<DriverStatus[]> {
  const cuda = (await survey('cuda')).status;
  const nvrtc = await openNvrtc((await cudaTargets())[0]).then(
    ({ major, minor }) => ({ available: true, detail: `version ${major}.${minor}` }),
    (error) => ({ available: false, detail: messageOf(error.cause), remedy: error.remedy }),
  );
  return [cuda, { name: 'nvrtc', ...nvrtc }, (await survey('opencl')).status];
}

/** Starts only the drivers that it has to. */
async function find(id: string | undefined): Promise<DeviceInfo> {
  const named = BACKENDS.filter((backend) => id?.startsWith(`${backend}:`));
  const tried: string[] = [];
  for (const backend of new Set([...named, ...BACKENDS])) {
    const { devices, status } = await survey(backend);
    const best = devices.find((info) => info.kind === 'gpu') ?? devices[0];
    const match = id === undefined ? best : devices.find((info) => info.id === id);
    if (match) return match;
    tried.push(
      `  ${backend}: ${status.available ? 'found ' : ''}${status.detail}. ${status.remedy ?? ''}`.trimEnd(),
    );
  }
  const title =
    id === undefined ? 'No CUDA or OpenCL device was found' : `There is no device ${JSON.stringify(id)}`;
  throw new GpuError('NO_DEVICE', [`${title}. Tried:`, ...tried].join('\n'), { operation: 'openDevice' });
}

/**
 * Opens a device: the one with this id, else the one that `GPU_STREAMS_DEVICE` names, else the first of CUDA,
 * an OpenCL GPU and an OpenCL CPU. Each call gives an independent {@link Device}.
 *
 * @param id Such as `cuda:0` or `opencl:0`.
 * @throws Rejects with `NO_DEVICE`, whose message says what each driver lacks, or with a `TypeError` or `RangeError`
 * for a bad option.
 * @example
 * await using device = await openDevice();
 */
export function openDevice(id?: string, options?: OpenOptions): Promise<Device> {
  return withCallerStack(open(id, options));
}

async function open(id: string | undefined, options: OpenOptions | undefined): Promise<Device> {
  const { wait = 'adaptive', memoryLimit = Number.MAX_SAFE_INTEGER } = checkOptions('openDevice', options, [
    'wait',
    'memoryLimit',
  ]);
  checkChoice('wait', wait, ['adaptive', 'sleep', 'spin']);
  checkInteger('memoryLimit', memoryLimit, 0, Number.MAX_SAFE_INTEGER);
  const info = await find(
    id === undefined ? process.env.GPU_STREAMS_DEVICE || undefined : checkString('id', id),
  );

  const connection = await openConnection(info);
  const engine = new Engine(connection, policyFor(connection, wait));
  const memory = new Memory(engine, memoryLimit);
  const device = new Device(INTERNAL, memory);
  try {
    await memory.staging.grow();
    await engine.streams.stock();
  } catch (error) {
    await device.close();
    throw error;
  }
  return device;
}
