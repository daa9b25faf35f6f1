// Turns a batch's logits into each input's best labels. Only those leave the device.

import type { DeviceBuffer, Stream } from 'gpu-streams';
import type { Ops } from 'gpu-streams/ops';
import { type Resources, UNCLEARED } from '#support';
import { badData } from './folder/folder.js';
import { type Activation, sigmoid } from './folder/labels.js';
import { notFinite } from './loading.js';

/** One class of an input. */
export interface Label {
  /** Its name. */
  label: string;
  /** How likely it is, unless the model is for regression. */
  score: number;
}

export interface Labelling {
  labels: readonly string[];
  activation: Activation;
}

export function checkLogits(logits: DeviceBuffer, labelCount: number): DeviceBuffer {
  if (logits.shape.length === 2 && logits.shape[1] === labelCount) return logits;
  throw badData(`its network gives the shape [${logits.shape.join(', ')}], and it has ${labelCount} labels`);
}

/** `counts` has how many labels each row's caller wants. */
export async function topLabels(
  ops: Ops,
  stream: Stream,
  output: DeviceBuffer,
  counts: readonly number[],
  { labels, activation }: Labelling,
  buffers: Resources,
): Promise<(Label[] | Error)[]> {
  const logits = checkLogits(output, labels.length).rows(0, counts.length);
  const into = buffers.own(ops.device.alloc('f32', logits.shape, UNCLEARED));
  const scores =
    activation === 'softmax'
      ? ops.softmax(stream, logits, { into })
      : ops.convert(stream, logits, 'f32', { into });
  const most = Math.max(...counts);
  const top = ops.topK(stream, scores, most);
  const [values, ids] = await Promise.all([
    stream.read(buffers.own(top.values)),
    stream.read(buffers.own(top.indices)),
  ]);
  return counts.map((count, row) => {
    const best = Array.from(values.subarray(row * most, row * most + count));
    if (!best.every(Number.isFinite)) return notFinite('classify');
    return best.map((value, at) => ({
      label: labels[ids[row * most + at] as number] as string,
      score: activation === 'sigmoid' ? sigmoid(value) : value,
    }));
  });
}
