import { readFile, stat } from 'node:fs/promises';
import { join, posix, resolve } from 'node:path';
import { GpuError, isObject, messageOf, show } from '#support';
import { isFile, Repository, type RepositoryOptions } from '../hub/repository.js';

const HUB_ID = /^\w[\w.-]*(?:\/\w[\w.-]*)?$/;
const MAX_JSON_BYTES = 2 ** 24;

/** A parsed JSON file, whose values nobody has checked. */
export type Settings = Record<string, unknown>;

/** A model's files, on the disk or on the Hub. */
export class Folder {
  /** As the caller gave it. */
  readonly name: string;
  readonly #find: (file: string) => Promise<string | undefined>;
  readonly #found = new Set<string>();
  /** What to say of a file that is missing. */
  readonly lacks: string;

  private constructor(name: string, find: (file: string) => Promise<string | undefined>, lacks: string) {
    this.name = name;
    this.#find = find;
    this.lacks = lacks;
  }

  /** A folder on the disk comes before a repository of the same name. */
  static async open(name: string, options: RepositoryOptions): Promise<Folder> {
    const stats = await stat(name).catch(() => undefined);
    if (stats?.isDirectory()) {
      const root = resolve(name);
      const find = async (file: string) => ((await isFile(join(root, file))) ? join(root, file) : undefined);
      return new Folder(name, find, 'it has no');
    }
    if (stats)
      throw badData('it is a file', "Give the model's folder, and name the file with the option file");
    if (!HUB_ID.test(name) || name.includes('--')) throw badData('there is no such folder');
    const repository = await Repository.open(name, options);
    const lacks = repository.isOffline ? 'HF_HUB_OFFLINE is set, and the cache has no' : 'it has no';
    return new Folder(name, (file) => repository.find(file), lacks);
  }

  /** The part of this folder under `path`. */
  within(path: string): Folder {
    return new Folder(this.name, (file) => this.find(posix.join(path, file)), this.lacks);
  }

  /** The path of a file on the disk, or undefined if the model has none. */
  async find(file: string): Promise<string | undefined> {
    if (/^(\/|\.\.\/)/.test(posix.normalize(file))) throw badData(`${show(file)} is outside its folder`);
    const path = await this.#find(posix.normalize(file));
    if (path !== undefined) this.#found.add(path);
    return path;
  }

  /** The paths of the files that have been found so far. */
  get files(): readonly string[] {
    return Object.freeze([...this.#found].sort());
  }

  async require(file: string): Promise<string> {
    const path = await this.find(file);
    if (path === undefined) throw badData(`${this.lacks} ${file}`);
    return path;
  }

  /** The value of a JSON file, or undefined if the model has none. */
  async json(file: string): Promise<unknown> {
    const path = await this.find(file);
    if (path === undefined) return undefined;
    if ((await stat(path)).size > MAX_JSON_BYTES)
      throw badData(`its ${file} is past the limit of ${MAX_JSON_BYTES} bytes`);
    try {
      return JSON.parse(await readText(path));
    } catch (cause) {
      throw badData(`its ${file} is not JSON (${show(messageOf(cause))})`);
    }
  }

  /** The object of a JSON file, which is empty if the model has none and that is not `required`. */
  async settings(file: string, required = false): Promise<Settings> {
    if (required) await this.require(file);
    const value = (await this.json(file)) ?? {};
    if (!isObject(value) || Array.isArray(value)) throw badData(`its ${file} does not hold an object`);
    return value;
  }
}

/** Leaves out a byte order mark. */
export async function readText(path: string): Promise<string> {
  return new TextDecoder().decode(await readFile(path));
}

/** These two say why a model cannot be loaded. The loading function puts its name in front. */
export function badData(reason: string, remedy?: string): GpuError {
  return new GpuError('BAD_DATA', reason, { remedy });
}

export function unsupported(reason: string, remedy?: string, option?: string): GpuError {
  return new GpuError('UNSUPPORTED', reason, { remedy, option });
}

/** The value of a setting that must be a positive integer. */
export function countIn(settings: Settings, key: string): number {
  const value = settings[key];
  if (Number.isSafeInteger(value) && (value as number) > 0) return value as number;
  throw badData(`its ${key} is ${show(value)}, and not a positive integer`);
}

/** Refuses a setting that is there, and has none of the values that we implement. */
export function requireOneOf(settings: Settings, key: string, ...values: unknown[]): void {
  const value = settings[key];
  if (
    value === undefined ||
    value === null ||
    values.some((known) => JSON.stringify(known) === JSON.stringify(value))
  )
    return;
  throw unsupported(`its setting ${key}: ${show(value)} is not implemented`);
}
