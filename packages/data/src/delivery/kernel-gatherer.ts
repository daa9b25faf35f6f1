import type { DeviceBuffer, GpuEvent, Program, Stream } from 'gpu-streams';
import { declaredAddress } from '#foreign';
import { addon, type RowTable, type Selection } from '#native';
import { finishAll, type Resources, UNCLEARED } from '#support';
import type { Rows, StoredRows } from '../sources/source.js';
import { type Column, type RowView, range, through } from '../storage/column.js';
import { mapValuesAsync } from '../storage/fields.js';
import { gatherGeometry, gatherKernel, gatherSource, widestUnit } from './gather-kernel.js';
import type { Load } from './load.js';
import { SharedWaits } from './shared-waits.js';
import type { Stager } from './stager.js';

/** The most samples of a view whose rows are listed on the device once, at 8 bytes each, and not for each load. */
const MAX_LISTED_SAMPLES = 2 ** 23;

const ZERO = new Uint8Array(1);

/** Where a kernel finds a column's rows. */
export interface Placement {
  /** It keeps all the rows where they are, for as long as a launch uses it. */
  base: DeviceBuffer<'u8'>;
  /** Each starts `byte` bytes after the start of `base`. */
  segments: readonly { rows: number; byte: number; stride: number }[];
}

/** Where the rows lie: in the page cache or a data set's memory, or in one of the two caches. */
export type Place = 'in-place' | 'pinned' | 'device';

/** A selection that needs no map but a look-up in `list`. */
interface Lookup {
  selection: Selection;
  list: DeviceBuffer<'u64'> | undefined;
}

type Launch = (target: DeviceBuffer, lookup: Lookup) => GpuEvent;

/** Gathers the samples of a data set with a kernel, from wherever the device can reach its rows. */
export class KernelGatherer {
  readonly #stager: Stager;
  readonly #overBus: boolean;
  readonly #stream: Stream;
  /** Reading in place is to leave the CPU to others. A cache's waits poll, which ends them a little sooner. */
  readonly #waits: SharedWaits | undefined;
  readonly #resources: Resources;
  readonly #programs = new Map<number, Program>();
  readonly #launches = new Map<RowTable, Launch>();
  /** Undefined if the placed rows are in the samples' order. */
  #maps: RowView['maps'] | undefined;
  #viewList: DeviceBuffer<'u64'> | undefined;

  constructor(stager: Stager, place: Place, resources: Resources) {
    this.#stager = stager;
    this.#overBus = place !== 'device';
    this.#stream = stager.stream('gather');
    this.#waits = place === 'in-place' ? new SharedWaits(this.#stream) : undefined;
    this.#resources = resources;
  }

  /** Says that the stored rows were placed, so that any view of them can be gathered, and `view` the fastest. */
  async setView({ length, maps }: RowView): Promise<void> {
    this.#maps = maps;
    if (maps.length === 0 || length > Math.min(MAX_LISTED_SAMPLES, this.#stager.room / 64)) return;
    this.#viewList = await this.#list(through(range(length), maps), length, this.#resources);
  }

  async place(column: Column, { base, segments }: Placement): Promise<void> {
    const stager = this.#stager;
    const { device } = stager;
    const { rowBytes, layout } = column;
    const used = segments.filter(({ rows }) => rows > 0);
    const unit = widestUnit([
      rowBytes,
      Number(declaredAddress(base) % 16n),
      ...used.flatMap(({ byte, stride }) => [byte, stride]),
    ]);
    const program = this.#programs.get(unit) ?? this.#resources.own(await device.compile(gatherSource(unit)));
    this.#programs.set(unit, program);
    const kernel = gatherKernel(program, layout.dtype);

    let row = 0;
    const numbers = used.flatMap(({ rows, byte, stride }) => {
      row += rows;
      return [row - rows, byte / unit, stride / unit];
    });
    const table = this.#resources.own(await device.allocAsync('u64', numbers.length));
    await stager.stream('copy').write(table, BigUint64Array.from(numbers, BigInt));

    const rowUnits = rowBytes / unit;
    this.#launches.set(column.table, (target, { selection: { length, key, first, step, count }, list }) => {
      const { lanes, tileUnits, size } = gatherGeometry(device, count, rowUnits, this.#overBus);
      return this.#stream.launch(kernel, size, [
        ...([target, base, table, used.length, list ?? table, list ? 1 : 0] as const),
        ...([rowUnits, tileUnits, lanes] as const),
        ...([length, key === undefined ? 0 : 1, key ?? 0, first, step, count] as const),
      ]);
    });
  }

  /** Whether the rows are those of a column that has been placed. */
  has(rows: Rows): boolean {
    return 'column' in rows && this.#launches.has((rows.column as Column).table);
  }

  /** Gathers fields of one group, which share their samples. A column with no bytes need not have been placed. */
  async gather(fields: Record<string, StoredRows>, load: Load): Promise<Record<string, DeviceBuffer>> {
    await load.admitted();
    const events: GpuEvent[] = [];
    let lookup: Promise<Lookup> | undefined;
    const queueing = mapValuesAsync(fields, async ({ dtype, shape, column, samples, capacity }) => {
      const [rows = 0] = shape;
      const target = load
        .own(await this.#stager.device.allocAsync(dtype, shape.with(0, capacity), UNCLEARED))
        .rows(0, rows);
      if (samples.count < rows) events.push(this.#stream.fill(target.rows(samples.count, rows), ZERO));
      const launch = this.#launches.get(column.table);
      if (launch && samples.count > 0) {
        lookup ??= this.#lookUp(samples, column, capacity, load);
        events.push(launch(target, await lookup));
      }
      return target;
    });
    // Whatever has been queued is waited for, even if another field has failed.
    await queueing.catch(() => {});
    await this.#waits?.wait(load.ringDepth / 2);
    await finishAll(events);
    return queueing;
  }

  async #lookUp(samples: Selection, view: RowView, capacity: number, load: Load): Promise<Lookup> {
    const maps = this.#maps ? view.maps : [];
    const list = maps === this.#maps ? this.#viewList : undefined;
    if (samples.maps.length === 0 && (list || maps.length === 0)) return { selection: samples, list };
    return {
      selection: range(samples.count),
      list: await this.#list(through(samples, maps), capacity, load),
    };
  }

  /** Works out a selection's indices on a native thread, and puts them on the device. */
  async #list(
    selection: Selection,
    capacity: number,
    owner: Pick<Load, 'own'>,
  ): Promise<DeviceBuffer<'u64'>> {
    const indices = new BigUint64Array(selection.count);
    await addon().writeIndices(selection, indices);
    const list = owner.own(await this.#stager.device.allocAsync('u64', capacity)).subarray(0, indices.length);
    await this.#stager.stream('copy').write(list, indices, { borrow: true });
    return list;
  }
}
