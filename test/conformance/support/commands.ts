import { kernelRig } from './rig.ts';

/** A kernel rig with everything that `commands` needs. */
export async function commandRig(open) {
  const parts = await kernelRig(open);
  const { device, other, upload } = parts;
  const [x, y] = [await upload([1, 2]), await upload([3, 4])];
  const [shared, mapped] = [await device.allocShared('u32', 2), await device.allocShared('u32', 2)];
  await other.mapBuffer(mapped, 'write');
  const graph = await device.capture((recorder) => recorder.fill(x, 5));
  return { ...parts, x, y, shared, mapped, graph, occurred: other.record() };
}

/** Queues each kind of command on a command rig's `stream`, and gives its event. */
export const commands = Object.entries({
  write: ({ stream, x }, options) => stream.write(x, Uint32Array.of(5, 6), options),
  read: ({ stream, x }, options) => stream.read(x, options).event,
  copy: ({ stream, x, y }, options) => stream.copy(x, y, options),
  fill: ({ stream, x }, options) => stream.fill(x, 5, options),
  launch: ({ stream, add, x }, options) => stream.launch(add, { threads: 2 }, [x, 1, 2], options),
  launchGraph: ({ stream, graph }, options) => stream.launchGraph(graph, options),
  waitFor: ({ stream, occurred }, options) => stream.waitFor(occurred, options),
  addCallback: ({ stream }, options) => stream.addCallback(() => {}, options),
  external: ({ stream, x }, options) => stream.external({ reads: [x] }, () => {}, options),
  record: ({ stream }, options) => stream.record(options),
  mapBuffer: ({ stream, shared }, options) => stream.mapBuffer(shared, 'read', options).event,
  unmapBuffer: ({ stream, mapped }, options) => stream.unmapBuffer(mapped, options),
  free: ({ stream, y }, options) => stream.free(y, options),
}).map(([name, queue]) => ({ name, queue }));
