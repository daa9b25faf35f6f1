// Runs a model's folder or Hub id over texts or pictures.

import { type AnyFields, DataLoader, type Dataset, type HostTensor, openImages } from 'gpu-streams/data';
import { Classifier, type Embedder, findTask, type Label, type TextOptions } from 'gpu-streams/tasks';
import { finishAll, isGpuError, show } from '#support';
import { loadTask } from '../../load-task.js';
import { explainMissingPictures, kindOf, openColumns, pictureColumns } from './input.js';
import { identifyModel } from './job.js';
import { oneOrAll, refuseOptions } from './options.js';
import type { Done, Request, Skip, Work } from './work.js';

/** How many rows a call takes, and how many calls keep the tokeniser's threads and a GPU busy. */
const PACE = { gpu: { rows: 1024, calls: 12 }, cpu: { rows: 64, calls: 2 } };
const PICTURE_ROWS = 64;

export async function openTaskWork(request: Request): Promise<Work> {
  const { device, model, options, parts, following } = request;
  const { prompt, promptName, topK, size, resize, fit, filter, mean, std } = options;
  const { signal } = following;
  refuseOptions(options, ['const', 'outputs', 'length', 'pad', 'divide'], 'a .pt2 or .onnx file');
  const kind =
    (await findTask(model, { revision: options.revision, ...following })) === 'embed' ? 'embed' : 'classify';
  if (kind === 'embed')
    refuseOptions(options, ['topK', 'size', 'resize', 'fit', 'filter', 'mean', 'std'], 'a classifier');
  const more = {
    ...following,
    ...(kind === 'classify' && { size, resize, fit, filter, mean: oneOrAll(mean), std: oneOrAll(std) }),
  };
  const loading = (async () =>
    parts.own(await loadTask(kind, device, model, options, more)) as Embedder | Classifier)();
  // An embedder takes texts, so they are opened while it loads.
  const takesPictures = kind === 'classify' && ((await loading) as Classifier).takes === 'pictures';
  const opening = takesPictures ? openPictures(request) : openTexts(request);
  const [task, input] = (await finishAll<unknown>([loading, opening])) as [
    Embedder | Classifier,
    Awaited<typeof opening>,
  ];
  const { dataset } = input;
  const [column = ''] = Object.keys(dataset.fields);
  const pace = PACE[device.info.kind === 'gpu' && options.provider !== 'cpu' ? 'gpu' : 'cpu'];

  async function answer(inputs: (string | Uint8Array)[], call: TextOptions): Promise<HostTensor[]> {
    if (task instanceof Classifier)
      return ranked(await task.classify(inputs, { ...call, topK }), task.labels);
    const data = new Float32Array(inputs.length * task.dimensions);
    for (const [row, vector] of (
      await task.embed(inputs as string[], { ...call, prompt, promptName })
    ).entries())
      data.set(vector, row * task.dimensions);
    return [{ dtype: 'f32', shape: [inputs.length, task.dimensions], data }];
  }

  async function* textCalls(batches: () => Iterable<number[]>) {
    await using loader = new DataLoader(dataset, { signal, shard: 'none', batchSampler: batches });
    for await (const { index, extra } of loader) {
      const done = { position: index, truncated: 0 };
      const onTokens: TextOptions['onTokens'] = ({ truncated }) => (done.truncated += truncated);
      yield [
        answer(extra[column] as string[], { onTokens, signal }).then((outputs) => ({ ...done, outputs })),
      ] as const;
    }
    work.stats = loader.stats();
  }

  /** Each picture is a call, so that a broken one fails alone. The calls still share batches. */
  function* pictureCalls(batches: () => Iterable<number[]>, skip: Skip | undefined) {
    const classify = async (index: number) => {
      try {
        return await (task as Classifier).classify([await dataset.encoded(index)], { topK, signal });
      } catch (cause) {
        if (!isGpuError(cause, 'BAD_DATA')) throw cause;
        const [path] = await dataset.paths([index]);
        const error = new Error(
          `Cannot classify ${path ? show(path) : `row ${index}`}: ${((cause.cause ?? cause) as Error).message}`,
          { cause },
        );
        if (!skip) throw error;
        skip(error, index);
        return [];
      }
    };
    let count = 0;
    for (const indices of batches()) {
      const position = count++;
      yield [
        finishAll(indices.map(classify)).then((rows) => ({
          position,
          truncated: 0,
          outputs: ranked(rows.flat(), (task as Classifier).labels),
        })),
      ] as const;
    }
  }

  const work: Work = {
    ...input,
    identity: identifyModel([...task.files, options.file ?? []].flat()),
    outputs: task instanceof Classifier ? ['label', 'score'] : ['embedding'],
    ...(task instanceof Classifier && { labels: task.labels }),
    batchSize: options.batchSize ?? (takesPictures ? PICTURE_ROWS : pace.rows),
    feeds: [takesPictures ? 'pictures, prepared as the model says' : `the texts in ${column}`],
    run: (batches, skip) =>
      inOrder(
        takesPictures ? pictureCalls(batches, skip) : textCalls(batches),
        takesPictures ? Math.min(pace.calls, 6) : pace.calls,
      ),
  };
  return work;
}

/** Keeps `depth` calls under way. Each comes in an array, since a generator would await a bare promise. */
async function* inOrder(
  calls: AsyncIterable<readonly [Promise<Done>]> | Iterable<readonly [Promise<Done>]>,
  depth: number,
): AsyncGenerator<Done> {
  const started: Promise<Done>[] = [];
  const hasRows = ({ outputs }: Done) => outputs[0]?.shape[0] !== 0;
  for await (const [call] of calls) {
    call.catch(() => {});
    if (started.push(call) >= depth) yield* [await (started.shift() as Promise<Done>)].filter(hasRows);
  }
  for (const call of started) yield* [await call].filter(hasRows);
}

function ranked(rows: Label[][], labels: readonly string[]): HostTensor[] {
  const all = rows.flat();
  const shape = [rows.length, rows[0]?.length ?? 0];
  return [
    { dtype: 'i32', shape, data: Int32Array.from(all, ({ label }) => labels.indexOf(label)) },
    { dtype: 'f32', shape, data: Float32Array.from(all, ({ score }) => score) },
  ];
}

type Input = Pick<Work, 'kind' | 'dataset' | 'hasPaths'>;

async function openTexts({ args, options, parts, following }: Request): Promise<Input> {
  refuseOptions(options, ['feed'], 'a .pt2 or .onnx file. Name the column of texts with --text');
  const pick = (fields: AnyFields) => {
    const texts = Object.keys(fields).filter(
      (name) => fields[name]?.dtype === 'string' && fields[name].shape.length === 0,
    );
    if (texts.length === 1 || texts.includes('text'))
      return [texts.length === 1 ? (texts[0] as string) : 'text'];
    throw new Error(
      `Choose the column of texts with --text among: ${(texts.length > 0 ? texts : Object.keys(fields)).slice(0, 20).join(', ')}`,
    );
  };
  const columns = options.text === undefined ? pick : { [options.text]: { as: 'string' as const } };
  const dataset = parts.own(
    await openColumns(args, options, { columns, nulls: options.allowEmpty ? '' : undefined, ...following }),
  );
  const [[name = '', field] = [], other] = Object.entries(dataset.fields);
  if (other || field?.dtype !== 'string' || field.shape.length > 0)
    throw new Error(`${show(options.text)} is not one text a row`);
  if (!options.allowEmpty) await checkPresent(dataset, name);
  return { kind: 'table', dataset, hasPaths: false };
}

/** Files of plain text have no other way to say that a text is missing than to leave it empty. */
async function checkPresent(dataset: Dataset<AnyFields>, name: string): Promise<void> {
  const lengths = await dataset.lengths(name);
  let first = 0;
  for (const { path, rows } of dataset.files) {
    const row = /\.(parquet|pq|arrows?|feather|ipc|jsonl?|ndjson)(\.gz)?$/i.test(path)
      ? -1
      : lengths.subarray(first, first + rows).indexOf(0);
    if (row >= 0)
      throw new Error(
        `${path} has no text in row ${row} of ${show(name)}, counted from 0. --allow-empty takes it as an empty one`,
      );
    first += rows;
  }
}

async function openPictures({ args, options, parts, following }: Request): Promise<Input> {
  refuseOptions(options, ['text'], 'a model of texts');
  const kind = (await kindOf(args, options, true)) === 'table' ? 'table' : 'pictures';
  const columns = (fields: AnyFields) => {
    const names = pictureColumns(fields, options.feed?.[0]);
    if (names.length === 0)
      throw new Error('The model takes pictures, but the table has no such column of bytes');
    return names;
  };
  const nulls = options.skipErrors ? new Uint8Array() : undefined;
  const source =
    kind === 'table'
      ? parts.own(
          await openColumns(args, options, { columns, nulls, ...following }).catch(explainMissingPictures),
        )
      : args;
  // The classifier decodes them, so their size here does not count.
  return {
    kind,
    dataset: parts.own(await openImages(source, { size: 1, labels: false, ...following })),
    hasPaths: true,
  };
}
