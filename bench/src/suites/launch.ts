import type { GraphRecorder, Stream } from 'gpu-streams';
import { type Bench, defineSuite, type Peer, timeEach, timePer } from '../harness/index.js';
import { deviceIndex, startFloor } from '../support/floor.js';
import { loadWorkload, ONE_THREAD, type Workload } from '../support/workload.js';

type Peers = Record<'c' | 'cupy' | 'cudaCore' | 'torch', Peer | undefined>;

async function startPeers(bench: Bench): Promise<Peers> {
  const { info } = bench.device;
  const python = (name: string, script: string) =>
    info.backend === 'cuda'
      ? bench.python(name, script, { args: [deviceIndex(info)] })
      : void bench.absent(name, 'it needs a CUDA device');
  const [c, cupy, cudaCore, torch] = await Promise.all([
    startFloor(bench),
    python('CuPy', 'launch_cupy.py'),
    python('cuda.core', 'launch_cuda_core.py'),
    python('PyTorch', 'launch_torch.py'),
  ]);
  return { c, cupy, cudaCore, torch };
}

async function latency(bench: Bench, { stream, kernels }: Workload, { c, cupy, cudaCore, torch }: Peers) {
  const count = bench.quick ? 100 : 1000;
  const [byHostFunction, byThread] = ['CuPy, asyncio by host function', 'CuPy, asyncio by thread'];
  const result = await bench.compare({
    title: 'Empty kernel, launch to end of wait',
    metrics: { time: 'µs' },
    warmUps: 3,
    rounds: 7,
    contestants: {
      'gpu-streams': async () => ({
        time: await timeEach(count, () => stream.launch(kernels.empty, ONE_THREAD, [])),
      }),
      'C, blocking': c?.round('latency', count),
      'cuda.core, blocking': cudaCore?.round('latency', count),
      'CuPy, blocking': cupy?.round('latency', count),
      'PyTorch, blocking': torch?.round('latency', count),
      [byHostFunction]: cupy?.round('latency_by_host_function', count),
      [byThread]: cupy?.round('latency_by_thread', count),
    },
  });
  const time = (contestant: string) => result(contestant, 'time').median;
  const ours = time('gpu-streams');
  const asyncio = Math.min(time(byHostFunction), time(byThread));
  bench.target('Empty kernel, time over blocking C', ours / time('C, blocking'), { atMost: 1.35 });
  bench.target('Empty kernel, speed over the better CuPy under asyncio', asyncio / ours, { atLeast: 5 });
}

async function sustained(bench: Bench, work: Workload, { c, cupy, cudaCore, torch }: Peers) {
  const count = bench.quick ? 1000 : 10_000;
  const result = await bench.compare({
    title: 'Sustained launches with three buffers',
    metrics: { time: 'µs a launch' },
    warmUps: 2,
    rounds: 7,
    contestants: {
      'gpu-streams, an event each': async () => {
        const time = await timePer(count, () => {
          for (let launch = 0; launch < count; launch++) work.accumulate();
          return work.stream.synchronize();
        });
        await work.checkSum(count);
        return { time };
      },
      C: c?.round('launches', count, 0),
      'C, an event each': c?.round('launches', count, 1),
      'cuda.core': cudaCore?.round('launches', count),
      CuPy: cupy?.round('launches', count),
      PyTorch: torch?.round('launches', count),
    },
  });
  const over = (peer: string) =>
    result('gpu-streams, an event each', 'time').median / result(peer, 'time').median;
  bench.target('Sustained launches, time over C without events', over('C'), { atMost: 1.25 });
  bench.target('Sustained launches, time over cuda.core', over('cuda.core'), { atMost: 1 });
  bench.target('Sustained launches, time over CuPy', over('CuPy'), { atMost: 1 });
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
    const time = await timeEach(count, () => {
      queue();
      return stream.synchronize();
    });
    await work.checkSum(empty ? 0 : count * length);
    return { time };
  };

  const title = `${length} ${kind} kernels`;
  const result = await bench.compare({
    title,
    metrics: { time: 'µs' },
    contestants: {
      'gpu-streams, as a graph': round(() => stream.launchGraph(captured)),
      'gpu-streams, one by one': round(() => launchAll(stream)),
      'C, as a graph': device.capabilities.nativeGraphs
        ? c?.round('replays', count, length, Number(empty))
        : undefined,
    },
  });
  const time = (way: string) => result(`gpu-streams, ${way}`, 'time').median;
  bench.target(`${title}, speed of a graph over one by one`, time('one by one') / time('as a graph'), {
    atLeast: 5,
  });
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
