// Decides, before any work is done, how lists of varying length reach the model without changing its results.

import { type AnyFields, DataLoader, type Dataset } from 'gpu-streams/data';
import type { InferOptions } from '../options.js';
import type { Fitting } from './feed.js';
import { alreadyPadded, type FieldLink, type Link } from './links.js';

export interface ListPlan extends Fitting {
  /** The length of each row, in each list that the model takes. */
  lengths: Int32Array[];
  /** Whether only rows of one length may share a run, since the model would take padding for data. */
  isGrouped: boolean;
}

/** Runs the model on one made-up row of this length. It gives the shape of each output's rows, or nothing if that fails. */
export type Probe = (length: number) => Promise<Map<string, string> | undefined>;

export async function planLists(
  dataset: Dataset<AnyFields>,
  links: readonly Link[],
  options: InferOptions,
  probe: Probe,
): Promise<ListPlan> {
  const lists = links.filter(
    (link): link is FieldLink => link.kind !== 'const' && link.field.shape[0] === null,
  );
  const [main] = lists;
  if (!main) {
    if (options.length || options.maxLength || options.truncate)
      throw new Error('--length, --max-length and --truncate are only for lists of varying length');
    return { length: undefined, limit: Infinity, lengths: [], isGrouped: false };
  }
  const [name] = main.names;
  const lengths = await Promise.all(
    [...new Set(lists.map(({ names }) => names[0]))].map((each) => dataset.lengths(each)),
  );
  const own = lengths[0] as Int32Array;
  const [shortest, longest] = [
    own.reduce((a, b) => Math.min(a, b), Infinity),
    own.reduce((a, b) => Math.max(a, b), 0),
  ];
  const guessed = lists.find(({ kind, isGuessed }) => kind === 'mask' && isGuessed);
  if (guessed && options.pad === undefined && (await looksPadded(dataset, name, own)))
    throw alreadyPadded(name, guessed.port, `--feed ${guessed.port.name}=${name}.mask`);

  const length = main.port.shape?.[1] ?? options.length;
  const stated = Math.min(length ?? Infinity, options.maxLength ?? Infinity);
  const isFixed = typeof main.port.shape?.[1] === 'number';
  const limit = Math.min(
    stated,
    isFixed ? Infinity : await findLimit(probe, shortest, length ?? Math.min(longest, stated)),
  );
  if (length && limit < Math.min(length, stated))
    throw new Error(`The model takes at most ${limit} items a row, but --length is ${length}`);
  const [least, most] = [Math.min(shortest, limit), Math.min(longest, limit)];

  const mayPad =
    options.pad !== undefined ||
    lists.some(({ kind, port }) => kind !== 'values' || (port !== main.port && /mask/i.test(port.name)));
  const [short, long] = length || least === most ? [] : [await probe(Math.max(least, 1)), await probe(most)];
  const varying = [...(long ?? [])].find(([output, shape]) => shape !== (short?.get(output) ?? shape))?.[0];
  const tooLong = lengths.map((each) => each.findIndex((size) => size > limit)).find((row) => row >= 0);
  // One message names all that is needed, so that following it meets no other.
  const faults = [
    tooLong !== undefined &&
      !options.truncate && [
        `${name} is longer than ${limit} in row ${tooLong}`,
        '--truncate to cut such rows',
      ],
    varying && [
      `the model's output ${varying} has a size that follows the length of ${name}`,
      `--length ${most}`,
    ],
    (varying || (length && least < length)) &&
      !mayPad && [
        `shorter rows of ${name} need padding, and the model takes no mask`,
        '--pad 0, or another value, only if that padding cannot change its results',
      ],
  ].filter((fault) => Array.isArray(fault));
  if (faults.length > 0)
    throw new Error(
      `Cannot feed the model: ${faults.map(([cause]) => cause).join('; ')}. Give ${faults.map(([, remedy]) => remedy).join(' and ')}`,
    );
  const isEven = lengths.every((each) =>
    each.every((size) => Math.min(size, limit) === Math.min(each[0] as number, limit)),
  );
  return { length, limit, lengths, isGrouped: !mayPad && !isEven };
}

/** An ONNX file does not state how many positions its network has, so it is tried. */
async function findLimit(probe: Probe, shortest: number, longest: number): Promise<number> {
  if (await probe(longest)) return Infinity;
  for (let passing of new Set([shortest, 16, 2].filter((length) => length > 0 && length < longest))) {
    if (!(await probe(passing))) continue;
    for (let failing = longest; failing - passing > 1; ) {
      const middle = (passing + failing) >> 1;
      if (await probe(middle)) passing = middle;
      else failing = middle;
    }
    return passing;
  }
  // Something other than the length is wrong, which the first batch will tell.
  return Infinity;
}

/** Whether a row is as long as a neighbour, and starts or ends as padding does. */
async function looksPadded(dataset: Dataset<AnyFields>, name: string, lengths: Int32Array): Promise<boolean> {
  const alike = Float64Array.from(lengths.keys()).filter(
    (row) => lengths.length === 1 || lengths[row] === lengths[row - 1] || lengths[row] === lengths[row + 1],
  );
  if (alike.length === 0 || dataset.fields[name]?.shape.length !== 1) return false;
  await using loader = new DataLoader(dataset.select(alike), { batchSize: 256, shard: 'none' });
  for await (const batch of loader) {
    const ids = batch.data[name] as ArrayLike<number | bigint>;
    for (const [row, length] of (batch.lengths[name] as Int32Array).entries()) {
      const start = (row * ids.length) / batch.size;
      const last = start + length - 1;
      if (
        length > 1 &&
        (Number(ids[last]) === 0 || ids[last] === ids[last - 1] || ids[start] === ids[start + 1])
      )
        return true;
    }
  }
  return false;
}

/** Deals some rows into runs of at most `size`, each of one length. */
export function groupsOf(indices: readonly number[], { lengths, limit }: ListPlan, size: number): number[][] {
  const open = new Map<string, number[]>();
  const groups: number[][] = [];
  for (const index of indices) {
    const key = `${lengths.map((each) => Math.min(each[index] as number, limit))}`;
    if ((open.get(key)?.length ?? size) === size) groups.push(open.set(key, []).get(key) as number[]);
    open.get(key)?.push(index);
  }
  return groups;
}
