import {
  type Capabilities,
  type Compiler,
  type DeviceInfo,
  type DriverStatus,
  listDevices,
  openDevice,
  probeDrivers,
} from 'gpu-streams';
import { messageOf } from '#support';
import { formatBytes, table } from '../../text.js';
import { type OptionalPart, probeOptionalParts } from './optional.js';
import { selfTest } from './self-test.js';

interface DeviceReport extends DeviceInfo {
  /** Absent if the device would not open. */
  capabilities?: Capabilities;
  selfTest: { passed: boolean; error?: string };
}

/** What `gpu-streams info --json` prints. */
export interface InfoReport {
  /** There is a device, and every device passed its self-test. */
  ok: boolean;
  node: string;
  platform: string;
  drivers: DriverStatus[];
  optional: OptionalPart[];
  devices: DeviceReport[];
  /** What compiled the self-test's OpenCL C, by the id of each device that passed. */
  openclCompilers: Record<string, Compiler | undefined>;
}

async function examine(info: DeviceInfo, compilers: InfoReport['openclCompilers']): Promise<DeviceReport> {
  let capabilities: Capabilities | undefined;
  try {
    await using device = await openDevice(info.id);
    capabilities = device.capabilities;
    compilers[info.id] = await selfTest(device);
    return { ...info, capabilities, selfTest: { passed: true } };
  } catch (error) {
    return { ...info, capabilities, selfTest: { passed: false, error: messageOf(error) } };
  }
}

/** Probes the drivers and tests every device. */
export async function runInfo(): Promise<InfoReport> {
  const drivers = await probeDrivers();
  const devices: DeviceReport[] = [];
  const openclCompilers = {};
  for (const info of await listDevices()) devices.push(await examine(info, openclCompilers));
  return {
    ok: devices.length > 0 && devices.every((device) => device.selfTest.passed),
    node: process.version,
    platform: `${process.platform}-${process.arch}`,
    drivers,
    optional: await probeOptionalParts(),
    devices,
    openclCompilers,
  };
}

function formatCapability(name: string, value: Capabilities[keyof Capabilities]): string {
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value === 'number' && name.endsWith('Bytes')) return formatBytes(value);
  if (typeof value !== 'object') return String(value);
  return 'least' in value ? `${value.least} (least) to ${value.greatest}` : value.join(', ') || 'none';
}

function formatCompiler(compiler: Compiler): string {
  if (compiler === 'driver') return "the driver's compiler";
  return "a subset, rewritten for NVRTC. All of it needs the NVIDIA driver's libnvidia-opencl.so.1";
}

function formatDevice(
  { id, name, kind, memoryBytes, capabilities, selfTest }: DeviceReport,
  compiler: Compiler | undefined,
): string {
  const rows = table(
    [
      ['self-test', selfTest.passed ? 'passed' : `FAILED: ${selfTest.error}`],
      ...(compiler ? [['OpenCL C', formatCompiler(compiler)] as const] : []),
      ...Object.entries(capabilities ?? {}).map(
        ([key, value]) => [key, formatCapability(key, value)] as const,
      ),
    ],
    '  ',
  );
  return `${id}: ${name} (${kind.toUpperCase()}, ${formatBytes(memoryBytes)})\n${rows}`;
}

function formatParts(title: string, parts: readonly (DriverStatus | OptionalPart)[]): string {
  const rows = parts.flatMap((part) => {
    const use = 'neededFor' in part ? `, for ${part.neededFor}` : '';
    return [
      [part.name, `${part.available ? 'found' : 'missing'}${use}: ${part.detail}`] as const,
      ...(part.remedy ? [['', `→ ${part.remedy}`] as const] : []),
    ];
  });
  return `${title}\n${table(rows, '  ')}`;
}

/** The report as a person reads it. */
export function formatInfo({
  node,
  platform,
  drivers,
  optional,
  devices,
  openclCompilers,
}: InfoReport): string {
  return [
    `Node ${node} on ${platform}`,
    formatParts('Drivers', drivers),
    formatParts('Optional parts', optional),
    ...(devices.length > 0
      ? devices.map((device) => formatDevice(device, openclCompilers[device.id]))
      : ['No device was found. Install one of the drivers above.']),
  ].join('\n\n');
}
