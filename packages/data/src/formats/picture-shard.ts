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

/** WebDataset passes over these. */
const isMetadata = (name: ByteString) => /^__[^/]*__(?:\/|$)/.test(name);
/** The parser has lost the bytes of an extended name that is not UTF-8, so two such names may look the same. */
const isGarbled = (name: ByteString) => name.includes('\xef\xbf\xbd');
const stemOf = (name: ByteString) => name.slice(0, name.lastIndexOf('.'));

/** Consecutive members with one key. */
interface Sample {
  key: ByteString;
  pictures: Member[];
  labels: Member[];
}

function samplesOf(members: readonly Member[]): Sample[] {
  const samples: Sample[] = [];
  for (const member of members) {
    const { name } = member;
    const kind = isPictureName(name) ? 'pictures' : /\.cls$/i.test(name) ? 'labels' : undefined;
    if (!kind || isStray(name) || isMetadata(name)) continue;
    const last = samples.at(-1);
    const isRepeated = last?.[kind].some((other) => other.name === name);
    if (isRepeated && !isGarbled(name)) throw new Error(`${showMember(name)} is there twice`);
    if (last?.key !== keyOf(name) || isRepeated) samples.push({ key: keyOf(name), pictures: [], labels: [] });
    samples.at(-1)?.[kind].push(member);
  }
  return samples;
}

/** tar packs a folder in any order, so a sample that lacks its picture or its label is joined with the rest of its key. */
function joinScattered(samples: readonly Sample[]): Map<Sample, Sample> {
  const byKey = new Map<ByteString, Sample[]>();
  for (const sample of samples) if (!byKey.get(sample.key)?.push(sample)) byKey.set(sample.key, [sample]);
  const wholes = new Map<Sample, Sample>();
  for (const [key, parts] of byKey) {
    const hasLabels = parts.some(({ labels }) => labels.length > 0);
    if (
      parts.length === 1 ||
      parts.every(({ pictures, labels }) => pictures.length > 0 && labels.length > 0 === hasLabels)
    )
      continue;
    const whole = {
      key,
      pictures: parts.flatMap((part) => part.pictures),
      labels: parts.flatMap((part) => part.labels),
    };
    const names = [...whole.pictures, ...whole.labels].map(({ name }) => name).sort();
    const repeated = names.find((name, i) => name === names[i + 1]);
    if (repeated) throw new Error(`${showMember(repeated)} is there twice`);
    for (const part of parts) wholes.set(part, whole);
  }
  return wholes;
}

export async function readShard(file: DataFile, onAdvance: (bytes: number) => void): Promise<ShardContents> {
  const listed = (await listMembers(file, onAdvance)).map((member) => ({
    ...member,
    name: normalise(member.name),
  }));
  const members = new Map(listed.map((member) => [member.name, member]));
  const samples = samplesOf(listed);
  const wholes = joinScattered(samples);
  let sharingKey: ShardContents['sharingKey'];
  const pictures = samples.flatMap((sample) => {
    const { key, labels, pictures: siblings } = wholes.get(sample) ?? sample;
    const [first, second] = siblings;
    if (first && second) sharingKey ??= [first.name, second.name];
    return sample.pictures.map((picture) => {
      const labelOf = (stem: ByteString) => labels.find(({ name }) => stemOf(name) === stem);
      // A sample such as "1.input.jpg" and "1.output.cls" has a label only if there is no doubt which.
      const label =
        labelOf(stemOf(picture.name)) ??
        labelOf(key) ??
        (!second && labels.length === 1 ? labels[0] : undefined);
      const { offset, size } = contentOf(picture, members);
      return {
        name: picture.name,
        offset,
        size,
        label: label && readLabel(file, label.name, contentOf(label, members)),
      };
    });
  });
  return { pictures, sharingKey };
}

/** The member that holds the bytes, which for a link is another one. */
function contentOf(start: Member, members: ReadonlyMap<ByteString, Member>): Member {
  const { name } = start;
  let path = name;
  for (let links = 0; links <= MAX_LINKS; links++) {
    const member = links === 0 ? start : members.get(path);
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
