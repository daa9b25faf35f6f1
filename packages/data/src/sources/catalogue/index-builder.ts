import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { GpuError } from '#support';
import { namingFile, openDataFile } from '../../formats/data-file.js';
import { showPath } from '../../formats/paths.js';
import { currentStamp, FolderWalk } from '../../formats/picture-folder.js';
import { type ByteString, DECODED_EXTENSIONS, toFilePath } from '../../formats/picture-names.js';
import { readShard } from '../../formats/picture-shard.js';
import type { Progress } from '../../storage/cache/progress.js';
import { sum } from '../../storage/fields.js';
import { type ColumnWriter, TableWriter } from '../../storage/table-writer.js';
import { derivedFingerprint } from '../fingerprint.js';
import { INDEX_FIELDS, type IndexMeta, STAMPS_FILE } from './index-format.js';
import { commonFolder, type LabelSource, Labels } from './labels.js';
import type { Root, Survey } from './survey.js';

interface Row {
  name: ByteString;
  offset?: number;
  size?: number;
  label?: LabelSource;
}

const ROWS_PER_CHUNK = 8192;

const shown = (path: ByteString) => showPath(toFilePath(path));

/** Whether every folder is as it was when the index in `folder` was made. */
export async function isCurrent(folder: string): Promise<boolean> {
  const stamps: [ByteString, string][] = JSON.parse(await readFile(join(folder, STAMPS_FILE), 'utf8'));
  return stamps.every(([path, stamp]) => currentStamp(path) === stamp);
}

/** Writes the index of a survey's pictures. Its calls block, so it is for a worker thread. */
export class IndexBuilder {
  readonly #survey: Survey;
  readonly #folder: string;
  readonly #report: (progress: Progress) => void;
  readonly #table: TableWriter;
  readonly #columns: Record<'name' | 'place', ColumnWriter>;
  readonly #labels = new Labels();
  readonly #hash = createHash('sha256');
  readonly #stamps: [ByteString, string][] = [];
  /** The first warning of each kind. */
  readonly #warnings = new Map<string, string>();
  readonly #progress: Progress;
  #chunk = { names: [] as ByteString[], places: [] as number[] };

  /** `report` is called very often, with the same object. */
  constructor(survey: Survey, folder: string, report: (progress: Progress) => void) {
    this.#survey = survey;
    this.#folder = folder;
    this.#report = report;
    this.#table = new TableWriter(folder);
    this.#columns = {
      name: this.#table.column('name', INDEX_FIELDS.name),
      place: this.#table.column('place', INDEX_FIELDS.place),
    };
    const { roots } = survey;
    const inBytes = roots.every(({ kind }) => kind === 'shard');
    const total = inBytes ? sum(roots.map(({ real }) => statSync(toFilePath(real)).size)) : undefined;
    this.#progress = { stage: 'indexing', unit: inBytes ? 'bytes' : 'files', done: 0, total };
  }

  /** Returns the last report, which is of all the work. */
  async build(): Promise<Progress> {
    for (const [number, root] of this.#survey.roots.entries()) {
      if (root.kind === 'folder') await this.#addFolder(number, root);
      else if (root.kind === 'shard') await this.#addShard(number, root);
      else await this.#addFiles(number, root);
    }
    await this.#flush();
    if (this.#columns.name.rows === 0) throw noPictures(this.#survey.roots);
    const { classes, labels } = this.#labels.finish();
    if (labels) {
      await this.#table.column('label', INDEX_FIELDS.label).append(labels);
      this.#hash.update(labels);
    }
    const fingerprint = derivedFingerprint('pictures', this.#hash.digest('hex'), classes);
    await writeFile(join(this.#folder, STAMPS_FILE), JSON.stringify(this.#stamps));
    await this.#table.finish({
      classes,
      fingerprint,
      warnings: [...this.#warnings.values()],
    } satisfies IndexMeta);
    return { ...this.#progress, total: this.#progress.done };
  }

  async #addFolder(number: number, root: Root): Promise<void> {
    const walk = new FolderWalk(root.real, {
      watch: (path, stamp) => this.#stamps.push([path, stamp]),
      found: () => this.#advance('files', 1),
      warn: (message) => this.#warn('link', () => message),
    });
    const top = await walk.top();
    const classes: ByteString[] = [];
    let hasClasses = false;
    for (const className of top.folders) {
      const listings = await walk.below(className);
      if (listings.length > 0) classes.push(className);
      const label = { className };
      for (const { prefix, pictures } of listings) {
        hasClasses ||= pictures.length > 0;
        await this.#add(number, pictures, (name) => ({ name: prefix + name, label }));
      }
    }
    if (!hasClasses) return this.#add(number, top.pictures, (name) => ({ name }));
    for (const name of classes) this.#labels.addClass(name);
    if (top.pictures.length > 0)
      this.#warn(
        'loose',
        () =>
          `${shown(root.real)} has class folders, so the pictures beside them are left out: ${top.pictures.length}, ` +
          `such as ${shown(top.pictures[0] as ByteString)}. A glob of the files takes them, without labels`,
      );
  }

  async #addShard(number: number, { given, real }: Root): Promise<void> {
    const pictures = await namingFile(toFilePath(given), 'openImages', async () => {
      await using file = await openDataFile(toFilePath(real));
      const start = this.#progress.done;
      return await readShard(file, {
        onPosition: (bytes) => this.#advance('bytes', start + bytes - this.#progress.done),
        onSharedKey: (first, other) =>
          this.#warn(
            'key',
            () =>
              `${shown(first)} and ${shown(other)} in ${shown(real)} have one key, but each is a sample of its own`,
          ),
      });
    });
    this.#advance('files', pictures.length);
    await this.#add(number, pictures, (picture) => ({
      ...picture,
      label: picture.label ?? { archiveFolder: picture.name.slice(0, picture.name.lastIndexOf('/') + 1) },
    }));
  }

  async #addFiles(number: number, root: Root): Promise<void> {
    const paths = this.#survey.files.get(root) ?? [];
    this.#advance('files', paths.length);
    await this.#add(number, paths, (name) => ({ name }), commonFolder(paths).length);
  }

  /** The first `skipped` characters of each name say where the pictures lie, so the fingerprint leaves them out. */
  async #add<T>(root: number, items: readonly T[], rowOf: (item: T) => Row, skipped = 0): Promise<void> {
    const { kind, given } = this.#survey.roots[root] as Root;
    for (const item of items) {
      const { name, offset = 0, size = 0, label } = rowOf(item);
      this.#labels.add(label, () => (kind === 'files' ? name : join(given, name)));
      this.#hash.update(`${name.slice(skipped)}\0${size}\0`, 'latin1');
      this.#chunk.places.push(root, offset, size);
      if (this.#chunk.names.push(name) === ROWS_PER_CHUNK) await this.#flush();
    }
  }

  async #flush(): Promise<void> {
    const { names, places } = this.#chunk;
    this.#chunk = { names: [], places: [] };
    const offsets = [0];
    for (const name of names) offsets.push((offsets.at(-1) as number) + name.length);
    await this.#columns.name.append({ values: Buffer.from(names.join(''), 'latin1'), offsets });
    await this.#columns.place.append(new Float64Array(places));
  }

  #advance(unit: Progress['unit'], count: number): void {
    if (unit !== this.#progress.unit) return;
    this.#progress.done += count;
    this.#report(this.#progress);
  }

  #warn(kind: string, message: () => string): void {
    if (!this.#warnings.has(kind)) this.#warnings.set(kind, message());
  }
}

function noPictures(roots: readonly Root[]): GpuError {
  const others = roots.length > 1 ? ` and ${roots.length - 1} more` : '';
  return new GpuError(
    'BAD_DATA',
    `There are no pictures in ${shown((roots[0] as Root).given)}${others}. ` +
      `A picture's name ends in one of ${DECODED_EXTENSIONS.join(', ')}, and is not hidden`,
  );
}
