// Formats that the library does not read, but that people mistake for ones that it does.

/** Each starts at byte 0 unless an offset is given. All are long enough that raw values hardly ever start so. */
const SIGNATURES: readonly (readonly [kind: string, magic: string, offset?: number])[] = [
  ['a Git LFS pointer in place of the data', 'version https://git-lfs'],
  ['compressed with Zstandard', '\x28\xb5\x2f\xfd'],
  ['compressed with xz', '\xfd7zXZ\0'],
  ['compressed with bzip2', '1AY&SY', 4],
  ['compressed with LZ4', '\x04\x22\x4d\x18'],
  ['a 7-Zip archive', '7z\xbc\xaf\x27\x1c'],
  ['a tar archive', 'ustar\0', 257],
  ['a tar archive', 'ustar  \0', 257],
  ['a Parquet file', 'PAR1\x15'],
  ['an Arrow file', 'ARROW1'],
  ['an HDF5 file', '\x89HDF\r\n'],
  ['an SQLite database', 'SQLite format 3\0'],
  ['a GGUF model', 'GGUF\x03\0'],
  ['a Megatron index, whose tokens are in the .bin beside it', 'MMIDIDX\0'],
  ['a PyTorch pickle', '\x80\x02\x8a\x0a\x6c\xfc'],
  ['a PNG picture', '\x89PNG\r\n'],
  ['a JPEG picture', 'JFIF\0', 6],
  ['a JPEG picture', 'Exif\0\0', 6],
  ['a PDF document', '%PDF-'],
];

/** Fewer printable bytes than this may well be numbers. */
const MIN_TEXT_BYTES = 32;

/** The kind of binary file that starts with `head`, as words that follow "it is". */
export function identifyBinary(head: Buffer): string | undefined {
  const has = (magic: string, offset = 0) => head.toString('latin1', offset, offset + magic.length) === magic;
  const isPickle = (has('\x80\x04\x95') || has('\x80\x05\x95')) && has('\0\0\0\0', 7);
  if (isPickle) return 'a Python pickle';
  if (has('\xff\xff\xff\xff') && has('\0\0\x10\0\0\0\0\0\x0a\0', 6)) return 'an Arrow stream';
  return SIGNATURES.find(([, magic, offset]) => has(magic, offset))?.[0];
}

/** The same for any file, text included. */
export function identify(head: Buffer): string | undefined {
  const kind = identifyBinary(head);
  if (kind) return kind;
  if (/^\W*<(!doctype|html|head|body)/i.test(head.toString('latin1', 0, 24))) return 'an HTML page';
  // The last character may be cut in two.
  const start = head.toString('utf8', 0, 1024).slice(0, -1);
  return head.length >= MIN_TEXT_BYTES && !/[^\P{Cc}\t\n\r]|\ufffd/u.test(start) ? 'text' : undefined;
}
