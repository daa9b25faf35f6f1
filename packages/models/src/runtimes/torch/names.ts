// PyTorch passes tensors to a compiled model as a flat list, and keeps how they were nested as a tree in JSON.

interface Tree {
  /** Null for a leaf. */
  type: string | null;
  /** For a dict, JSON of its keys. */
  context: unknown;
  children_spec: Tree[];
}

/** The keys that lead to each leaf. A position in a tuple or a list is a number. */
type Path = (string | number)[];

/** A keyword argument is named by its keyword, and a tensor in a dict by its keys. The rest are input0, input1 and so on. */
export function inputNames(json: string, count: number): string[] {
  // The root is the pair (args, kwargs), and a position in it or in args is no part of a name.
  const paths = pathsOf(JSON.parse(json)[1]).map(([half, ...rest]) => (half === 0 ? rest.slice(1) : rest));
  return namesOf(paths, 'input', count);
}

/** A tensor in a dict is named by its keys. The rest are output0, output1 and so on. */
export function outputNames(json: string, count: number, isFirstOfPair = false): string[] {
  const tree = JSON.parse(json)[1];
  return namesOf(pathsOf(isFirstOfPair ? tree.children_spec[0] : tree), 'output', count);
}

function namesOf(paths: readonly Path[], prefix: string, count: number): string[] {
  const names = paths.map((path, i) =>
    path.some((key) => typeof key === 'string') ? path.join('.') : prefix + i,
  );
  // The tree also has leaves for arguments that were not tensors, and does not say which those are.
  const isUsable = names.length === count && new Set(names).size === count;
  return isUsable ? names : Array.from({ length: count }, (_, i) => prefix + i);
}

function pathsOf(tree: Tree): Path[] {
  if (tree.type === null) return [[]];
  const keys = keysOf(tree);
  return tree.children_spec.flatMap((child, i) => pathsOf(child).map((path) => [keys?.[i] ?? i, ...path]));
}

/** Dicts, and the output classes of Hugging Face's models, list their keys. */
function keysOf({ context, children_spec }: Tree): string[] | undefined {
  const keys: unknown =
    typeof context === 'string' && context.startsWith('[') ? JSON.parse(context) : undefined;
  const isList = Array.isArray(keys) && keys.length === children_spec.length;
  return isList && keys.every((key) => typeof key === 'string') ? keys : undefined;
}
