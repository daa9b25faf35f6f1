import type { GraphRecorder, Stream } from 'gpu-streams';
import { type Bench, CORE, defineSuite, measureEach, type Peer, withCpu } from '../harness/index.js';
import { startCudaPeer, startFloor } from '../support/floor.js';
import { createBatchingStream, loadWorkload, ONE_THREAD, type Workload } from '../support/workload.js';

type Peers = Record<'c' | 'cupy' | 'cudaCore' | 'torch', Peer | undefined>;

async function startPeers(bench: Bench): Promise<Peers> {
  const [c, cupy, cudaCore, torch] = await Promise.all([
    startFloor(bench),
    startCudaPeer(bench, 'CuPy', 'launch_cupy.py'),
    startCudaPeer(bench, 'cuda.core', 'launch_cuda_core.py'),
    startCudaPeer(bench, 'PyTorch', 'launch_torch.py'),
  ]);
  return { c, cupy, cudaCore, torch };
}

async function latency(bench: Bench, { stream, kernels }: Workload, { c, cupy, cudaCore, torch }: Peers) {
  const count = bench.quick ? 100 : 1000;
  const [byEvent, byStream] = ['CuPy, asyncio polling an event', 'CuPy, asyncio polling the stream'];
  const result = await bench.compare({
    title: 'Empty kernel, launch to end of wait',
    metrics: { time: 'µs', CPU: CORE },
    warmUps: 3,
    rounds: 7,
    contestants: {
      'gpu-streams': () => measureEach(count, () => stream.launch(kernels.empty, ONE_THREAD, [])),
      'C, blocking': c?.round('latency', count, 'blocking'),
      'C, sleeping on an event': c?.round('latency', count, 'sleeping'),
      'cuda.core, blocking': cudaCore?.round('latency', count),
      'CuPy, blocking': cupy?.round('latency', count),
      'PyTorch, blocking': torch?.round('latency', count),
      [byEvent]: cupy?.round('awaited_latency', count, 'event'),
      [byStream]: cupy?.round('awaited_latency', count, 'stream'),
      'CuPy, asyncio by host function': cupy?.round('awaited_latency', count, 'host_function'),
    },
  });
  const time = (contestant: string) => result(contestant, 'time').median;
  const ours = time('gpu-streams');
  const polled = Math.min(time(byEvent), time(byStream));
  bench.target('Empty kernel, time over blocking C', ours / time('C, blocking'), { atMost: 1.25 });
  bench.target('Empty kernel, time over the better CuPy polled from asyncio', ours / polled, { atMost: 1 });
}

/**
 * The calling thread's time is all that its event loop spends awake until the last launch has ended: the calls, and
 * also collecting garbage, polling and retiring the commands.
 */
async function launchSteps(work: Workload, stream: Stream, count: number) {
  const samples = await withCpu(async () => {
    const loopBefore = performance.eventLoopUtilization();
    const start = performance.now();
    const perLaunch = (ms: number) => (ms * 1000) / count;
    work.launchSteps(stream, count);
    const calls = performance.now() - start;
    await stream.synchronize();
    return {
      time: perLaunch(performance.now() - start),
      'in the calls': perLaunch(calls),
      'calling thread': perLaunch(performance.eventLoopUtilization(loopBefore).active),
    };
  });
  await work.checkSteps(count);
  return samples;
}

async function sustained(bench: Bench, work: Workload, { c, cupy, cudaCore, torch }: Peers) {
  const count = bench.quick ? 1024 : 10_240; // A whole number of C's graphs.
  const [exact, batched] = ['gpu-streams, an event each', 'gpu-streams, batchLaunches'];
  using batching = createBatchingStream(bench.device);
  if (!batching) bench.absent(batched, 'this copy of the package lacks it');
  const result = await bench.compare({
    title: 'Sustained launches, three buffers and a changing scalar, two kernels in turn',
    metrics: {
      time: 'µs a launch',
      'in the calls': 'µs a launch',
      'calling thread': 'µs a launch',
      CPU: CORE,
    },
    warmUps: 3,
    rounds: 9,
    contestants: {
      [exact]: () => launchSteps(work, work.stream, count),
      [batched]: batching && (() => launchSteps(work, batching, count)),
      C: c?.round('steps', count, 'plain'),
      'C, an event each': c?.round('steps', count, 'events'),
      'C, folded into graphs of 64': bench.device.capabilities.nativeGraphs
        ? c?.round('steps', count, 'folded')
        : undefined,
      'cuda.core': cudaCore?.round('steps', count),
      CuPy: cupy?.round('steps', count),
      PyTorch: torch?.round('steps', count),
    },
  });
  const time = (contestant: string) => result(contestant, 'time').median;
  const thread = result(exact, 'calling thread').median;
  bench.target('Sustained launches, time over C', time(exact) / time('C'), { atMost: 1.15 });
  bench.target('Sustained launches, time over cuda.core', time(exact) / time('cuda.core'), { atMost: 1 });
  bench.target("Sustained launches, the JavaScript thread's time over C's launch", thread / time('C'), {
    atMost: 0.4,
  });
  bench.target('Sustained launches with batchLaunches, time over C', time(batched) / time('C'), {
    atMost: 0.5,
  });
}

async function graph(bench: Bench, work: Workload, { c }: Peers, kind: 'empty' | 'three-buffer') {
  const { device } = bench;
  const { stream, kernels, buffers } = work;
  const [length, count] = [100, bench.quick ? 5 : 30];
  const empty = kind === 'empty';
  const launchAll = (target: GraphRecorder | Stream) => {
    for (let launch = 0; launch < length; launch++) {
      if (empty) target.launch(kernels.empty, ONE_THREAD, []);
      else target.launch(kernels.accumulate, ONE_THREAD, [buffers.sum, buffers.a, buffers.b]);
    }
  };
  using captured = await device.capture(launchAll);
  const round = (queue: () => unknown) => async () => {
    const samples = await measureEach(count, () => {
      queue();
      return stream.synchronize();
    });
    await work.checkSum(empty ? 0 : count * length);
    return samples;
  };

  const title = `${length} ${kind} kernels`;
  const result = await bench.compare({
    title,
    metrics: { time: 'µs', CPU: CORE },
    contestants: {
      'gpu-streams, as a graph': round(() => stream.launchGraph(captured)),
      'gpu-streams, one by one': round(() => launchAll(stream)),
      'C, as a graph': device.capabilities.nativeGraphs
        ? c?.round('replays', count, length, Number(empty))
        : undefined,
    },
  });
  const ratio = result('gpu-streams, as a graph', 'time').median / result('C, as a graph', 'time').median;
  bench.target(`${title} as a graph, time over C`, ratio, { atMost: 1.15 });
}

export default defineSuite({
  title: 'Latency, sustained launches and graphs',
  async run(bench) {
    const [work, peers] = await Promise.all([loadWorkload(bench.device), startPeers(bench)]);
    await latency(bench, work, peers);
    await sustained(bench, work, peers);
    await graph(bench, work, peers, 'empty');
    await graph(bench, work, peers, 'three-buffer');
  },
});
