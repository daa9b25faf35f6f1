import * as core from 'gpu-streams';
import { DataLoader, openDataset } from 'gpu-streams/data';
import * as rx from 'gpu-streams/rx';
import { lastValueFrom, of } from 'rxjs';

/** The kernel touches no memory, so no size that the library accepts can make it misbehave. */
const SOURCE = '__kernel void idle(__global uint* x, float a, ulong n) {}';
const SIGNATURE = ['u32*', 'f32', 'u64'];

export async function openWorld() {
  const device = await core.openDevice(undefined, { memoryLimit: 2 ** 24 });
  const program = await device.compile(SOURCE);
  return { device, program, kernel: program.kernel('idle', SIGNATURE) };
}

/** One object of every kind, on the world's device. */
export async function populate({ device, program, kernel }) {
  const stream = device.createStream();
  const buffer = device.alloc('u32', [2, 2]);
  const other = device.alloc('u32', 4);
  const shared = await device.allocShared('u32', 4);
  const graph = await device.capture((recorder) => recorder.fill(other, 1));
  const pool = device.createPool({ streams: 1 });
  const dataset = await openDataset({ x: { data: new Uint32Array(4) } });
  const loader = new DataLoader(dataset, { batchSize: 2, seed: 1 });
  const event = stream.record();
  return { device, program, kernel, stream, buffer, other, shared, graph, pool, dataset, loader, event };
}

async function drain(iterable) {
  for await (const _ of iterable);
}

/** Runs one epoch of a loader with these arguments. */
export async function load(...given) {
  const made = new DataLoader(...given);
  await drain(made).finally(() => made.close());
}

/** The calls of the engine and the loader, as `[function, ...valid arguments]`. Raw handles are left valid. */
export function callsOn(objects) {
  const { device, kernel, stream, buffer, other, shared, graph, pool, dataset, loader, event } = objects;
  const nothing = () => {};
  const abort = { signal: new AbortController().signal };
  const after = { waitFor: [event] };
  const flags = { timing: true, blockingSync: false, interprocess: false };
  const launch = [
    kernel,
    { threads: [4], block: [4], dynamicSharedBytes: 0, exact: true, cooperative: false },
    [buffer, 1, 2n],
  ];
  const rectangle = { width: 1, height: 2, dstPitch: 2, srcPitch: 2 };
  const job = { priority: 0, onDrop: nothing, onDiscard: nothing };
  const queue = { ...job, maxQueued: 2, overflow: 'error', concurrency: 1 };
  const stage = { prefetch: 1, priority: 0 };
  const fields = { x: { dtype: 'u32', shape: [1] } };

  const calls = {};
  function methods(owner, table) {
    for (const [name, args] of Object.entries(table)) {
      calls[`${owner}.${name}`] = [(...given) => objects[owner][name](...given), ...args];
    }
  }

  methods('device', {
    alloc: ['u32', [2, 2]],
    allocAsync: ['u32', 4],
    allocShared: ['u32', 4],
    compile: [SOURCE, { language: 'opencl', options: ['-DX=1'], headers: { 'x.h': '' }, instantiate: [] }],
    load: ['.version 7.0\n.target sm_50\n.address_size 64\n'],
    createStream: [{ name: 'fuzz', priority: 'high', nonBlocking: true, batchLaunches: true }],
    createEvent: [flags],
    createPool: [{ streams: 1, name: 'fuzz', priority: 'low', batchLaunches: true }],
    capture: [nothing],
    importEvent: [new Uint8Array(1)],
    waitFor: [event],
    synchronize: [abort],
  });
  methods('program', { kernel: ['idle', SIGNATURE], global: ['absent', 'u32'] });
  methods('buffer', { subarray: [0, 2], rows: [0, 1], reshape: [[4, 1]], view: ['u8'], whenIdle: [abort] });
  methods('stream', {
    write: [buffer, new Uint32Array(4), { ...after, borrow: true }],
    upload: [new Uint32Array(4), { ...after, borrow: true, dtype: 'u32', shape: [2, 2] }],
    read: [buffer, { ...after, ...abort, into: new Uint32Array(4) }],
    copy: [buffer, other, after],
    copy2D: [buffer, other, rectangle, after],
    fill: [buffer, 1, after],
    launch: [...launch, after],
    launchGraph: [graph, after],
    waitFor: [event, after],
    addCallback: [nothing, after],
    external: [{ reads: [buffer], writes: [other] }, nothing, after],
    record: [{ ...flags, ...after }],
    mapBuffer: [shared, 'read', { ...after, ...abort }],
    unmapBuffer: [shared, after],
    free: [[buffer], { ...after, callback: nothing }],
    synchronize: [abort],
    flush: [abort],
  });
  methods('event', {
    record: [stream, after],
    fire: [stream, abort],
    synchronize: [abort],
    elapsedTimeSince: [event, abort],
  });
  methods('pool', {
    run: [nothing, { ...job, ...abort }],
    onIdle: [abort],
    close: [{ cancelPending: true, ...abort }],
  });
  methods('loader', { restore: [loader.state()] });

  const recorded = {
    launch,
    copy: [buffer, other],
    copy2D: [buffer, other, rectangle],
    fill: [buffer, Uint32Array.of(1, 2)],
  };
  for (const [name, args] of Object.entries(recorded)) {
    calls[`recorder.${name}`] = [
      (...given) => device.capture((recorder) => recorder[name](...given)),
      ...args,
    ];
  }
  const stages = { map: [nothing, stage], filter: [nothing], window: [2, 1], batch: [2] };
  for (const [name, args] of Object.entries(stages)) {
    calls[`pipeline.${name}`] = [(...given) => drain(pool.pipeline([1, 2])[name](...given)), ...args];
  }
  const observe = (observable) => lastValueFrom(observable, { defaultValue: undefined });
  for (const [name, operator] of Object.entries(rx).filter(([name]) => name.endsWith('MapGpu'))) {
    calls[name] = [(...given) => observe(of(1).pipe(operator(...given))), pool, nothing, queue];
  }
  const reopen = async (...given) => (await core.openDevice(...given)).close();
  const epoch = { device, batchSize: 2, shuffle: true, seed: 1, lastBatch: 'pad', prefetch: 2, ...abort };
  const shard = { rank: 0, world: 1, uneven: 'drop' };

  return {
    ...calls,
    openDevice: [reopen, device.info.id, { wait: 'sleep', memoryLimit: 1 }],
    'device.close': [async (...given) => closeAnother(device, given), abort],
    'device.wrapBuffer': [(...given) => device.wrapBuffer(0n, ...given), 'u32', 0, { release: nothing }],
    'device.wrapStream': [(...given) => device.wrapStream(stream.handle, ...given), {}],
    'device.wrapEvent': [(...given) => device.wrapEvent(event.handle, ...given), {}],
    'stream.launch by grid': [
      (config) => stream.launch(kernel, config, launch[2]),
      { grid: [1, 1], block: 4 },
    ],
    'pool.map': [
      (...given) => drain(pool.map(...given)),
      [1],
      nothing,
      { ...job, ...abort, ordered: true, prefetch: 1 },
    ],
    'pool.batcher': [
      (work, options, ...given) => pool.batcher(work, options).run(1, ...given),
      (items) => items,
      { maxSize: 2, sizeOf: () => 1, maxCost: 2, maxQueued: 2, priority: 0, onDiscard: nothing },
      abort,
    ],
    'pool.pipeline': [(...given) => drain(pool.pipeline(...given)), [1], { ...stage, ...abort }],
    fromPipeline: [
      (...given) => observe(rx.fromPipeline(...given)),
      pool.closed ? undefined : pool.pipeline([1]),
    ],
    fromGpuEvent: [(...given) => observe(rx.fromGpuEvent(...given)), event],
    fromStream: [
      (...given) =>
        rx
          .fromStream(...given)
          .subscribe({ error: nothing })
          .unsubscribe(),
      stream,
    ],
    mapIterableGpu: [(...given) => observe(rx.mapIterableGpu(...given)), pool, [1], nothing, job],
    openDataset: [openDataset, { x: { data: new Uint32Array(4), shape: [2, 2], dtype: 'u32' } }, {}],
    'DataLoader over a data set': [
      load,
      dataset,
      { ...epoch, gatherThreads: 1, cache: 'none', shard, transform: nothing },
    ],
    'DataLoader over get': [
      load,
      { length: 2, fields, get: () => ({ x: [1] }) },
      { ...epoch, concurrency: 2, onError: 'throw' },
    ],
    'DataLoader over an iterable': [load, [{ x: [1] }], { batchSize: 1, fields }],
  };
}

async function closeAnother(device, args) {
  const another = await core.openDevice(device.info.id);
  await another.close(...args).finally(() => another.close());
}
