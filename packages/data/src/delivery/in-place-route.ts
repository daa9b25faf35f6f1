import { totalmem } from 'node:os';
import { debuglog } from 'node:util';
import type { Device, DeviceBuffer } from 'gpu-streams';
import { addon, type Region } from '#native';
import { dtypes, finishAll, messageOf, nextTurn, Resources } from '#support';
import type { Dataset } from '../sources/dataset.js';
import type { Rows, StoredRows } from '../sources/source.js';
import { Column } from '../storage/column.js';
import { type AnyFields, mapValues, sum } from '../storage/fields.js';
import { KernelGatherer } from './kernel-gatherer.js';
import type { Load } from './load.js';
import { PageLocks } from './page-locks.js';
import type { Route } from './route.js';
import { StagedRoute } from './staged-route.js';
import type { Stager } from './stager.js';

/** A smaller data set is staged in less time than it takes to compile the kernel. */
const MIN_BYTES = 16 * 2 ** 20;

/** The files of a small view are not locked: they may be at most this many times the size of its samples. */
const MAX_EXCESS = 32;

const debug = debuglog('gpu-streams');

/**
 * Delivers by a kernel that reads the rows where they are, in the page cache or in the data set's memory. That takes
 * no copy on the host and little CPU. Rows are staged until it is ready, and wherever it does not apply.
 */
export class InPlaceRoute implements Route {
  readonly #dataset: Dataset<AnyFields>;
  readonly #stager: Stager;
  readonly #staged: StagedRoute;
  readonly #resources = new Resources();
  readonly #closing = new AbortController();
  #gatherer: KernelGatherer | undefined;
  /** False from the start of an attempt to read in place, unless that may succeed in a later epoch. */
  #isWorthTrying = true;
  #diskBalanceAtStart = 0;

  constructor(dataset: Dataset<AnyFields>, stager: Stager) {
    this.#dataset = dataset;
    this.#stager = stager;
    this.#staged = new StagedRoute(stager);
  }

  get name(): 'in-place' | 'staged' {
    return this.#gatherer ? 'in-place' : 'staged';
  }

  async prepare(): Promise<void> {
    if (this.#isWorthTrying) this.#diskBalanceAtStart = this.#diskBalance();
  }

  improve(): void {
    if (!this.#isWorthTrying) return;
    this.#isWorthTrying = false;
    this.#open().catch((error) => {
      this.#resources[Symbol.dispose]();
      debug('The loader does not read in place: %s', messageOf(error));
    });
  }

  async deliver(fields: Record<string, Rows>, load: Load): Promise<Record<string, DeviceBuffer>> {
    const gatherer = this.#gatherer;
    if (!gatherer) return this.#staged.deliver(fields, load);
    const entries = Object.entries(fields);
    const placed = entries.filter((entry): entry is [string, StoredRows] => gatherer.has(entry[1]));
    const others = entries.filter((entry) => !gatherer.has(entry[1]));
    if (placed.length === 0) return this.#staged.deliver(fields, load);
    const deliveries = [gatherer.gather(Object.fromEntries(placed), load)];
    if (others.length > 0) deliveries.push(this.#staged.deliver(Object.fromEntries(others), load));
    const [gathered, staged] = await finishAll(deliveries);
    for (const [, { column }] of placed) column.checkFiles();
    const arrays = { ...gathered, ...staged };
    return mapValues(fields, (_, name) => arrays[name] as DeviceBuffer);
  }

  close(): void {
    this.#closing.abort();
    this.#resources[Symbol.dispose]();
  }

  #diskBalance(): number {
    return sum(Object.values(this.#dataset.columns).map(({ diskBalance }) => diskBalance));
  }

  /** Linux says that a file is all cached if the user may not write to it, so the epoch's own reads count too. */
  async #isMostlyCached(regions: Region[], bytes: number): Promise<boolean> {
    const resident = await addon().residentBytes(regions);
    return resident < bytes ? resident >= bytes / 2 : this.#diskBalance() <= this.#diskBalanceAtStart;
  }

  async #open(): Promise<void> {
    const stager = this.#stager;
    const { signal } = this.#closing;
    await nextTurn();
    const columns = Object.values(this.#dataset.columns).filter(
      (column): column is Column => column instanceof Column && isReadable(column, stager.device),
    );
    const regions = new Map(
      columns.flatMap(regionsOf).map((region) => [region, addon().describeRegion(region)]),
    );
    const sampleBytes = sum(columns.map(({ length, rowBytes }) => length * rowBytes));
    const regionBytes = sum(Array.from(regions.values(), ({ byteLength }) => byteLength));
    if (sampleBytes < MIN_BYTES)
      throw new Error(`the fields that this device could read in place take only ${sampleBytes} bytes`);
    if (regionBytes > MAX_EXCESS * sampleBytes)
      throw new Error('its samples are a small part of their files');
    if (regionBytes > totalmem() / 2) throw new Error("its files take over half of the machine's memory");
    // Locking reads the rest of a file, so it waits until the epochs themselves have read most of that.
    if (!(await this.#isMostlyCached([...regions.keys()], regionBytes))) {
      this.#isWorthTrying = true;
      debug('The loader does not read in place yet: less than half of its files is in the page cache');
      return;
    }

    const addressOf = (region: Region) => regions.get(region)?.address ?? 0;
    const lowest = [...regions.keys()].map(addressOf).reduce((a, b) => Math.min(a, b));
    const base = this.#resources.own(await lock(stager.device, [...regions.keys()], lowest, signal));
    signal.throwIfAborted();
    const gatherer = new KernelGatherer(stager, 'in-place', this.#resources);
    for (const column of columns) {
      signal.throwIfAborted();
      const segments = column.layout.segments.map(({ region, offset, rows, stride }) => ({
        rows,
        byte: addressOf(region) + offset - lowest,
        stride,
      }));
      await gatherer.place(column, { base, segments });
    }
    await gatherer.setView(this.#dataset.anyColumn);
    signal.throwIfAborted();
    this.#gatherer = gatherer;
  }
}

function regionsOf({ layout }: Column): Region[] {
  return layout.segments.filter(({ rows }) => rows > 0).map(({ region }) => region);
}

/** Whether a kernel of `device` could deliver the column by copying its bytes. */
function isReadable(column: Column, { info }: Device): boolean {
  const { dtype, segments } = column.layout;
  const isVerbatim = segments.every(
    (stored) => stored.dtype === dtype && !(stored.bigEndian && dtypes[dtype].bytes > 1),
  );
  if (!isVerbatim || !column.isLaidOut || column.length * column.rowBytes === 0) return false;
  if (info.backend === 'cuda') return true;
  // A CPU device shares the process's memory, but a file that shrank under its kernel would end the process.
  return info.kind === 'cpu' && !regionsOf(column).some((region) => addon().describeRegion(region).isFile);
}

/** A buffer at `address` that keeps all the regions locked until it has been closed and its last kernel has ended. */
async function lock(
  device: Device,
  regions: Region[],
  address: number,
  signal: AbortSignal,
): Promise<DeviceBuffer<'u8'>> {
  const locks = new PageLocks(device);
  try {
    await locks.acquire(regions, signal);
    return device.wrapBuffer(BigInt(address), 'u8', 1, { release: () => locks.release() });
  } catch (error) {
    await locks.release();
    throw error;
  }
}
