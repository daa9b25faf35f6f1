import {
  type Capabilities,
  type DeviceInfo,
  type DriverStatus,
  listDevices,
  openDevice,
  probeDrivers,
} from 'gpu-streams';
import { selfTest } from '../self-test.js';
import { formatBytes, messageOf, table } from '../text.js';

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
  devices: DeviceReport[];
}

async function examine(info: DeviceInfo): Promise<DeviceReport> {
  let capabilities: Capabilities | undefined;
  try {
    await using device = await openDevice(info.id);
    capabilities = device.capabilities;
    await selfTest(device);
    return { ...info, capabilities, selfTest: { passed: true } };
  } catch (error) {
    return { ...info, capabilities, selfTest: { passed: false, error: messageOf(error) } };
  }
}

/** Probes the drivers and tests every device. */
export async function runInfo(): Promise<InfoReport> {
  const drivers = await probeDrivers();
  const devices: DeviceReport[] = [];
  for (const info of await listDevices()) devices.push(await examine(info));
  return {
    ok: devices.length > 0 && devices.every((device) => device.selfTest.passed),
    node: process.version,
    platform: `${process.platform}-${process.arch}`,
    drivers,
    devices,
  };
}

function formatCapability(name: string, value: Capabilities[keyof Capabilities]): string {
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value === 'number' && name.endsWith('Bytes')) return formatBytes(value);
  if (typeof value !== 'object') return String(value);
  return 'least' in value ? `${value.least} (least) to ${value.greatest}` : value.join(', ') || 'none';
}

function formatDevice({ id, name, kind, memoryBytes, capabilities, selfTest }: DeviceReport): string {
  const rows = table(
    [
      ['self-test', selfTest.passed ? 'passed' : `FAILED: ${selfTest.error}`],
      ...Object.entries(capabilities ?? {}).map(
        ([key, value]) => [key, formatCapability(key, value)] as const,
      ),
    ],
    '  ',
  );
  return `${id}: ${name} (${kind.toUpperCase()}, ${formatBytes(memoryBytes)})\n${rows}`;
}

/** The report as a person reads it. */
export function formatInfo({ node, platform, drivers, devices }: InfoReport): string {
  const driverRows = drivers.flatMap(({ name, available, detail, remedy }) => [
    [name, `${available ? 'found' : 'missing'}: ${detail}`] as const,
    ...(remedy ? [['', `→ ${remedy}`] as const] : []),
  ]);
  return [
    `Node ${node} on ${platform}`,
    `Drivers\n${table(driverRows, '  ')}`,
    ...(devices.length > 0
      ? devices.map(formatDevice)
      : ['No device was found. Install one of the drivers above.']),
  ].join('\n\n');
}
