import { show } from '#support';

/** The wanted tensor of a file that names its tensors. A file's only tensor needs no name. */
export function chooseTensor<T>(tensors: ReadonlyMap<string, T>, name: string | undefined): T {
  const names = [...tensors.keys()];
  const wanted = name ?? (names.length === 1 ? names[0] : undefined);
  const tensor = wanted === undefined ? undefined : tensors.get(wanted);
  if (tensor !== undefined) return tensor;
  const problem =
    name === undefined ? 'name a tensor with { path, tensor }' : `it has no tensor ${show(name)}`;
  throw new Error(`${problem}; it holds ${show(names)}`);
}
