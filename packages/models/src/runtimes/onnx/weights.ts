// External weights. The runtime would keep their files mapped, so that a later change to one would reach the model.

import { copyFile, mkdir, realpath, rm } from 'node:fs/promises';
import { dirname, isAbsolute, join, normalize, relative, resolve } from 'node:path';
import type { NativeOnnxSource } from '#native';
import { messageOf, show } from '#support';
import { refusal } from '../../errors.js';
import { withScratchFolder } from '../scratch.js';
import type { Graph, Tensor } from './proto.js';

type Weights = Pick<NativeOnnxSource, 'files' | 'folder'>;

/**
 * Calls `load` with the weights of the model at `path`, whose main graph comes first. The runtime copies those of that
 * graph from memory. Any others it takes only from files, so it is given copies of these.
 */
export async function withWeights<T>(
  path: string,
  graphs: readonly Graph[],
  load: (weights: Weights) => Promise<T>,
): Promise<T> {
  const nested = locationsOf([
    ...graphs.slice(1).flatMap(({ initializers }) => initializers),
    ...graphs.flatMap(({ nodes }) => nodes.flatMap(({ attribute }) => attribute.flatMap(({ t }) => t ?? []))),
  ]);
  const names = new Set([...locationsOf(graphs[0]?.initializers ?? []), ...nested]);
  const files = await Promise.all([...names].map(async (name) => ({ name, path: await locate(path, name) })));
  if (nested.size === 0) return load({ files, folder: dirname(path) });
  return withScratchFolder(async (folder) => {
    for (const file of files.filter(({ name }) => nested.has(name))) {
      await mkdir(dirname(join(folder, file.name)), { recursive: true });
      await copyFile(file.path, join(folder, file.name));
    }
    const loaded = await load({ files, folder });
    await rm(folder, { recursive: true });
    return loaded;
  });
}

function locationsOf(tensors: readonly Tensor[]): Set<string> {
  const entries = tensors.flatMap(({ externalData }) => externalData.filter(({ key }) => key === 'location'));
  return new Set(entries.map(({ value }) => value));
}

/** A model cannot make us read a file outside its folder. In Hugging Face's cache, both are links into another. */
async function locate(model: string, name: string): Promise<string> {
  const isInside = (folder: string, file: string) => relative(folder, file).split('/')[0] !== '..';
  const outside = () =>
    refusal('BAD_DATA', `its weights are in ${show(name)}, which is outside the model's folder`);
  if (isAbsolute(name) || normalize(name).split('/')[0] === '..') throw outside();
  const file = await realpath(resolve(dirname(model), name)).catch((cause) => {
    throw refusal('BAD_DATA', `its weights cannot be read from ${show(name)}: ${messageOf(cause)}`, {
      cause,
    });
  });
  const folders = [await realpath(dirname(model)), dirname(await realpath(model).catch(() => model))];
  if (!folders.some((folder) => isInside(folder, file))) throw outside();
  return file;
}
