// The pictures of a tar archive, with the labels that WebDataset's convention gives them.

import { posix } from 'node:path';
import { show } from '#support';
import type { DataFile } from './data-file.js';
import { showPath } from './paths.js';
import { type ByteString, isPictureName, isStray, toFilePath } from './picture-names.js';
import { listMembers, type Member, readMember } from './tar.js';

export interface ShardPicture {
  name: ByteString;
  offset: number;
  size: number;
  /** From its `.cls` member. */
  label: number | undefined;
}

export interface ShardContents {
  pictures: ShardPicture[];
  /** The first two pictures that have one key. */
  sharingKey: [ByteString, ByteString] | undefined;
}

const MAX_LABEL_BYTES = 64;
/** As many as Linux follows. */
const MAX_LINKS = 40;

const showMember = (name: ByteString) => `its member ${showPath(toFilePath(name))}`;
const normalise = (name: ByteString) => posix.normalize(`/${name}`).slice(1);

/** Members belong to one sample if their paths are the same up to the first dot of the file's name. */
function keyOf(name: ByteString): ByteString {
  return name.slice(0, name.indexOf('.', name.lastIndexOf('/') + 1));
}

export async function readShard(file: DataFile, onAdvance: (bytes: number) => void): Promise<ShardContents> {
  const members = new Map<ByteString, Member>();
  const names: ByteString[] = [];
  let sharingKey: ShardContents['sharingKey'];
  const samples = new Map<ByteString, { pictures: ByteString[]; labels: ByteString[] }>();
  for (const member of await listMembers(file, onAdvance)) {
    const name = normalise(member.name);
    const isRepeated = members.has(name);
    members.set(name, member);
    const isPicture = isPictureName(name);
    if (isStray(name) || !(isPicture || name.endsWith('.cls'))) continue;
    if (isRepeated) throw new Error(`${showMember(name)} is there twice`);
    const sample = samples.get(keyOf(name)) ?? { pictures: [], labels: [] };
    samples.set(keyOf(name), sample);
    if (isPicture) {
      if (sample.pictures[0]) sharingKey ??= [sample.pictures[0], name];
      sample.pictures.push(name);
      names.push(name);
    } else sample.labels.push(name);
  }

  const pictures = names.map((name) => {
    const key = keyOf(name);
    const { labels = [], pictures: siblings } = samples.get(key) ?? {};
    const ownNames = [`${name.slice(0, name.lastIndexOf('.'))}.cls`, `${key}.cls`];
    // A sample such as "1.input.jpg" and "1.output.cls" has a label only if there is no doubt which.
    const labelName =
      ownNames.find((own) => members.has(own)) ??
      (siblings?.length === 1 && labels.length === 1 && labels[0]);
    const { offset, size } = contentOf(name, members);
    const label = labelName ? readLabel(file, labelName, contentOf(labelName, members)) : undefined;
    return { name, offset, size, label };
  });
  return { pictures, sharingKey };
}

/** The member that holds the bytes, which for a link is another one. */
function contentOf(name: ByteString, members: ReadonlyMap<ByteString, Member>): Member {
  let path = name;
  for (let links = 0; links <= MAX_LINKS; links++) {
    const member = members.get(path);
    if (member?.kind === 'file') return member;
    if (member?.kind === 'other') throw new Error(`${showMember(path)} is not a plain file`);
    if (!member || (member.kind === 'symlink' && member.target.startsWith('/'))) break;
    path = member.kind === 'link' ? normalise(member.target) : posix.join(posix.dirname(path), member.target);
  }
  throw new Error(`${showMember(name)} is a link to a file that it lacks; pack it with "tar --dereference"`);
}

function readLabel(file: DataFile, name: ByteString, { offset, size }: Member): number {
  const text = readMember(file, { offset, size: Math.min(size, MAX_LABEL_BYTES) }).toString();
  const label = size <= MAX_LABEL_BYTES && /^\s*[-+]?\d+\s*$/.test(text) ? Number(text) : Number.NaN;
  if ((label | 0) === label) return label;
  throw new Error(`${showMember(name)} holds ${show(text)}, which is not a 32-bit integer`);
}
