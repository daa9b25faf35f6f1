import { GpuError } from '#support';
import { showPath } from '../../formats/paths.js';
import { type ByteString, toFilePath } from '../../formats/picture-names.js';

/** A picture's label is a number, a class folder, or what its folder in an archive turns out to be. */
export type LabelSource = number | { className: ByteString } | { archiveFolder: ByteString } | undefined;

type Kind = 'number' | 'class' | 'none';

const WORDS = { number: 'a .cls member', class: 'a class folder', none: 'no label' };

/** The start that all these paths share, up to and with a slash. */
export function commonFolder(paths: Iterable<ByteString>): ByteString {
  let common: ByteString | undefined;
  for (const path of paths) {
    common ??= path.slice(0, path.lastIndexOf('/') + 1);
    while (!path.startsWith(common)) common = common.slice(0, common.slice(0, -1).lastIndexOf('/') + 1);
  }
  return common ?? '';
}

/** Gathers the label of each picture. Classes get their numbers at the end, when all of their names are known. */
export class Labels {
  /** A number as it is, or the id of a class or an archive's folder. */
  readonly #values: number[] = [];
  readonly #classIds = new Map<ByteString, number>();
  readonly #folderIds = new Map<ByteString, number>();
  /** The path of the first picture of each kind, for an error. */
  readonly #examples = new Map<Kind | 'archive', ByteString>();

  /** A class counts even if it has no pictures, so that the parts of a data set agree on the numbers. */
  addClass(name: ByteString): number {
    return this.#idOf(this.#classIds, name);
  }

  add(source: LabelSource, pathOf: () => ByteString): void {
    const [kind, value] =
      typeof source !== 'object'
        ? ([source === undefined ? 'none' : 'number', source ?? 0] as const)
        : 'className' in source
          ? (['class', this.addClass(source.className)] as const)
          : (['archive', this.#idOf(this.#folderIds, source.archiveFolder)] as const);
    this.#values.push(value);
    if (!this.#examples.has(kind)) this.#examples.set(kind, pathOf());
  }

  /** Throws unless all the pictures have the same kind of label. */
  finish(): { classes: string[]; labels: Int32Array | undefined } {
    const nameOfId = new Map<number, ByteString>();
    for (const [name, id] of this.#classIds) nameOfId.set(id, name);
    const kinds = new Map<Kind, ByteString>();
    for (const [kind, path] of this.#examples) {
      const resolved = kind !== 'archive' ? kind : this.#nameArchiveClasses(nameOfId) ? 'class' : 'none';
      kinds.set(resolved, path);
    }
    if (kinds.size > 1) {
      const [one, other] = Array.from(
        kinds,
        ([kind, path]) => `${showPath(toFilePath(path))} has ${WORDS[kind]}`,
      );
      throw new GpuError('BAD_DATA', `The pictures must all be labelled alike, but ${one} and ${other}`);
    }
    if (kinds.has('none')) return { classes: [], labels: undefined };
    const labels = new Int32Array(this.#values);
    if (kinds.has('number')) return { classes: [], labels };
    const names = [...new Set(nameOfId.values())].sort();
    const numbers = new Map(names.map((name, number) => [name, number]));
    return {
      classes: names.map((name) => toFilePath(name).toString()),
      labels: labels.map((id) => numbers.get(nameOfId.get(id) as ByteString) as number),
    };
  }

  /** Archives have class folders if they have no .cls members, and no picture lies in the folder that holds them all. */
  #nameArchiveClasses(nameOfId: Map<number, ByteString>): boolean {
    const common = commonFolder(this.#folderIds.keys());
    if (this.#examples.has('number') || this.#folderIds.has(common)) return false;
    for (const [folder, id] of this.#folderIds)
      nameOfId.set(id, folder.slice(common.length, folder.indexOf('/', common.length)));
    return true;
  }

  #idOf(ids: Map<ByteString, number>, name: ByteString): number {
    const id = ids.get(name) ?? this.#classIds.size + this.#folderIds.size;
    ids.set(name, id);
    return id;
  }
}
