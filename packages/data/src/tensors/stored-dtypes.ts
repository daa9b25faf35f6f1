import { DeviceBuffer } from 'gpu-streams';
import { memoryOf } from '#foreign';
import type { TypedArray } from '#support';

/** By a tensor's memory, so that its views keep the name too. */
const names = new WeakMap<object, string>();

const keyOf = (data: DeviceBuffer | TypedArray) =>
  data instanceof DeviceBuffer ? memoryOf(data) : data.buffer;

/** Notes the file's name for the type of a loaded tensor whose dtype only holds its bits. */
export function noteStoredAs(data: DeviceBuffer | TypedArray, name: string): void {
  names.set(keyOf(data), name);
}

export function storedAsOf(data: DeviceBuffer | TypedArray): string | undefined {
  return names.get(keyOf(data));
}
