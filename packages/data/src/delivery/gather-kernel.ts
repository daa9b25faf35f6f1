import type { Device, DType, Program } from 'gpu-streams';

/** The kernel moves rows in units of one of these sizes, widest first. */
const UNIT_TYPES = new Map([
  [16, 'uint4'],
  [8, 'uint2'],
  [4, 'uint'],
  [2, 'ushort'],
  [1, 'uchar'],
]);

/** The widest unit that divides all of these byte counts. */
export function widestUnit(sizes: readonly number[]): number {
  return [...UNIT_TYPES.keys()].find((unit) => sizes.every((size) => size % unit === 0)) ?? 1;
}

// A row is cut into tiles, and `lanes` neighbouring threads copy a tile together, so their accesses coalesce.
// The kernel works out each row's index itself, so nothing is uploaded per batch. Its permutation is that of
// packages/native/cpp/gather/permutation.h. With `listed`, that index is looked up in `list`.
// `segments` holds the first row, the first unit and the stride in units of each segment.
const source = (unit: string) => `
  #define SCRAMBLE(out, part, turn) \\
    out = ((key + (turn) * 0x9e3779b97f4a7c15UL) ^ (part)) * 0xbf58476d1ce4e5b9UL; \\
    out = ((out ^ (out >> 32)) * 0x94d049bb133111ebUL) >> 32

  __kernel void gather_rows(
      __global void* target, __global const uchar* base,
      __global const ulong* segments, uint segmentCount,
      __global const ulong* list, uint listed,
      ulong rowUnits, ulong tileUnits, uint lanes,
      ulong total, uint shuffled, ulong key, ulong first, ulong spacing, ulong count) {
    uint bits = 8;
    while ((1UL << bits) < total) bits++;
    const uint lowBits = bits / 2;
    const ulong lowMask = (1UL << lowBits) - 1, highMask = (1UL << (bits - lowBits)) - 1;
    const ulong tilesPerRow = (rowUnits + tileUnits - 1) / tileUnits;
    const uint item = get_global_id(0), items = get_global_size(0);

    for (ulong tile = item / lanes; tile < count * tilesPerRow; tile += items / lanes) {
      const ulong row = tile / tilesPerRow;
      ulong index = first + row * spacing;
      if (shuffled) do {
        ulong high = index >> lowBits, low = index & lowMask, noise;
        for (ulong turn = 0; turn < 8; turn += 2) {
          SCRAMBLE(noise, low, turn);
          high ^= noise & highMask;
          SCRAMBLE(noise, high, turn + 1);
          low ^= noise & lowMask;
        }
        index = (high << lowBits) | low;
      } while (index >= total);
      if (listed) index = list[index];

      uint segment = 0;
      for (uint end = segmentCount; end - segment > 1;) {
        const uint middle = (segment + end) / 2;
        if (segments[3 * middle] <= index) segment = middle;
        else end = middle;
      }
      __global const ${unit}* from =
          (__global const ${unit}*)base + segments[3 * segment + 1] +
          (index - segments[3 * segment]) * segments[3 * segment + 2];
      __global ${unit}* to = (__global ${unit}*)target + row * rowUnits;

      const ulong start = (tile - row * tilesPerRow) * tileUnits;
      const ulong end = start + tileUnits < rowUnits ? start + tileUnits : rowUnits;
      ulong i = start + item % lanes;
      // Four loads in flight hide the latency of the bus.
      for (; i + 3 * lanes < end; i += 4 * lanes) {
        const ${unit} a = from[i], b = from[i + lanes], c = from[i + 2 * lanes], d = from[i + 3 * lanes];
        to[i] = a;
        to[i + lanes] = b;
        to[i + 2 * lanes] = c;
        to[i + 3 * lanes] = d;
      }
      for (; i < end; i += lanes) to[i] = from[i];
    }
  }`;

/** The kernel that gathers rows in units of `unit` bytes. */
export function gatherSource(unit: number): string {
  return source(UNIT_TYPES.get(unit) ?? 'uchar');
}

export function gatherKernel(program: Program, dtype: DType) {
  return program.kernel('gather_rows', [
    ...([`${dtype}*`, 'const u8*', 'const u64*', 'u32', 'const u64*', 'u32'] as const),
    ...(['u64', 'u64', 'u32'] as const),
    ...(['u64', 'u32', 'u64', 'u64', 'u64', 'u64'] as const),
  ]);
}

/** How to spread `rows` rows over a device's threads. */
export function gatherGeometry(device: Device, rows: number, rowUnits: number, overBus: boolean) {
  const { computeUnits, maxBlockThreads } = device.capabilities;
  if (device.info.kind === 'cpu') {
    return { lanes: 1, tileUnits: rowUnits, size: { grid: Math.min(rows, 4 * computeUnits), block: 1 } };
  }
  const lanes = Math.min(2 ** Math.ceil(Math.log2(rowUnits)), 32);
  const tileUnits = 8 * lanes;
  const block = maxBlockThreads >= 256 ? 256 : 32;
  const blocks = Math.ceil((rows * Math.ceil(rowUnits / tileUnits) * lanes) / block);
  // Threads that wait for the bus do no work, and a few fill it. The rest of the device is the consumer's.
  return { lanes, tileUnits, size: { grid: Math.min(blocks, computeUnits * (overBus ? 1 : 64)), block } };
}
