import { createHash } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { clearInterval, GpuError, now, setInterval } from '#support';
import { showPath } from '../../formats/paths.js';
import { currentStamp, FolderWalk } from '../../formats/picture-folder.js';
import { type ByteString, DECODED_EXTENSIONS, toFilePath } from '../../formats/picture-names.js';
import type { Progress } from '../../storage/cache/progress.js';
import { type ColumnWriter, TableWriter } from '../../storage/table-writer.js';
import { derivedFingerprint } from '../fingerprint.js';
import { INDEX_FIELDS, type IndexMeta, STAMPS_FILE } from './index-format.js';
import { commonFolder, type LabelSource, Labels } from './labels.js';
import { ShardReaders } from './shard-readers.js';
import type { Root, Survey } from './survey.js';

interface Row {
  name: ByteString;
  offset?: number;
  size?: number;
  label?: LabelSource;
}

export interface IndexRequest {
  folder: string;
  needsLabels: boolean;
}

const ROWS_PER_CHUNK = 8192;
const REPORT_MS = 100;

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
  readonly #needsLabels: boolean;
  readonly #counts: number[];
  readonly #report: (progress: Progress) => void;
  readonly #table: TableWriter;
  readonly #columns: Record<'name' | 'place', ColumnWriter>;
  readonly #labels = new Labels();
  readonly #hash = createHash('sha256');
  readonly #stamps: [ByteString, string][] = [];
  /** The first warning of each kind. */
  readonly #warnings = new Map<string, string>();
  readonly #shards: ShardReaders;
  readonly #hasOnlyShards: boolean;
  #found = 0;
  #reportDue = 0;
  #chunk = { names: [] as ByteString[], places: [] as number[] };

  constructor(survey: Survey, { folder, needsLabels }: IndexRequest, report: (progress: Progress) => void) {
    this.#survey = survey;
    this.#folder = folder;
    this.#needsLabels = needsLabels;
    this.#counts = survey.roots.map(() => 0);
    this.#report = report;
    this.#table = new TableWriter(folder);
    this.#columns = {
      name: this.#table.column('name', INDEX_FIELDS.name),
      place: this.#table.column('place', INDEX_FIELDS.place),
    };
    const shards = survey.roots.filter(({ kind }) => kind === 'shard');
    this.#shards = new ShardReaders(shards);
    this.#hasOnlyShards = shards.length === survey.roots.length;
  }

  async build(): Promise<void> {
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
      counts: this.#counts,
      warnings: [...this.#warnings.values()],
    } satisfies IndexMeta);
    const progress = this.#progress();
    this.#report({ ...progress, total: progress.done });
  }

  async #addFolder(number: number, root: Root): Promise<void> {
    const walk = new FolderWalk(root.real, {
      watch: (path, stamp) => this.#stamps.push([path, stamp]),
      found: () => this.#advance(1),
      warn: (message) => this.#warn('link', message),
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
    const [loose] = top.pictures;
    if (loose === undefined) return;
    if (!this.#needsLabels)
      return this.#add(number, top.pictures, (name) => ({ name, label: { className: '.' } }));
    const reason = `${shown(root.real)} has class folders, and beside them ${top.pictures.length} without a class, such as ${shown(loose)}`;
    const remedy = 'Move those pictures into a class or away, or give labels: false to take them all';
    throw new GpuError('BAD_DATA', reason, { operation: 'openImages', remedy });
  }

  async #addShard(number: number, { real }: Root): Promise<void> {
    const timer = setInterval(() => this.#advance(0), REPORT_MS);
    const { pictures, sharingKey } = await this.#shards.next().finally(() => clearInterval(timer));
    if (sharingKey)
      this.#warn(
        'key',
        `${sharingKey.map(shown).join(' and ')} in ${shown(real)} have one key, but each is a sample`,
      );
    this.#advance(pictures.length);
    await this.#add(number, pictures, (picture) => ({
      ...picture,
      label: picture.label ?? { archiveFolder: picture.name.slice(0, picture.name.lastIndexOf('/') + 1) },
    }));
  }

  async #addFiles(number: number, root: Root): Promise<void> {
    const paths = this.#survey.files.get(root) ?? [];
    this.#advance(paths.length);
    await this.#add(number, paths, (name) => ({ name }), commonFolder(paths).length);
  }

  /** The first `skipped` characters of each name say where the pictures lie, so the fingerprint leaves them out. */
  async #add<T>(root: number, items: readonly T[], rowOf: (item: T) => Row, skipped = 0): Promise<void> {
    const { kind, given } = this.#survey.roots[root] as Root;
    (this.#counts[root] as number) += items.length;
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

  #advance(found: number): void {
    this.#found += found;
    if (now() < this.#reportDue) return;
    this.#reportDue = now() + REPORT_MS;
    this.#report(this.#progress());
  }

  #progress(): Progress {
    return this.#hasOnlyShards
      ? { stage: 'indexing', unit: 'bytes', done: this.#shards.passedBytes, total: this.#shards.totalBytes }
      : { stage: 'indexing', unit: 'files', done: this.#found, total: undefined };
  }

  #warn(kind: string, message: string): void {
    if (!this.#warnings.has(kind)) this.#warnings.set(kind, message);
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
