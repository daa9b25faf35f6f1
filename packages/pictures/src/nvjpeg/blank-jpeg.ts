/** The pixels across and down that share one sample of colour. Grey has none. */
export type Subsampling = readonly [across: number, down: number] | 'grey';

/** A picture whose sides are multiples of 32. */
export type Blank = readonly [width: number, height: number, subsampling: Subsampling];

/**
 * A baseline JPEG. Each Huffman table has the one code 0, so the compressed data are
 * all zeros: one bit for a block's mean, and two for each of its 63 other coefficients.
 */
export function blankJpeg([width, height, subsampling]: Blank): Buffer {
  const [across, down] = subsampling === 'grey' ? [1, 1] : subsampling;
  const ids = subsampling === 'grey' ? [1] : [1, 2, 3];
  const word = (value: number) => [value >> 8, value & 255];
  const segment = (marker: number, ...body: number[]) => [0xff, marker, ...word(body.length + 2), ...body];
  const huffmanTable = (kind: number) => segment(0xc4, kind << 4, 1, ...Array(15).fill(0), kind);
  const components = ids.flatMap((id) => [id, id === 1 ? (across << 4) | down : 0x11, 0]);
  const header = [
    ...[0xff, 0xd8],
    ...segment(0xdb, 0, ...Array(64).fill(1)),
    ...segment(0xc0, 8, ...word(height), ...word(width), ids.length, ...components),
    ...[...huffmanTable(0), ...huffmanTable(1)],
    ...segment(0xda, ids.length, ...ids.flatMap((id) => [id, 0]), 0, 63, 0),
  ];
  const blocks = ((width * height) / 64) * (1 + (ids.length - 1) / (across * down));
  const bytes = Buffer.alloc(header.length + Math.ceil((127 * blocks) / 8) + 2);
  bytes.set(header);
  bytes.set([0xff, 0xd9], bytes.length - 2);
  return bytes;
}
