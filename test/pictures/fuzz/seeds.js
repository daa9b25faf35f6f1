// Writes the fuzzer's first inputs into a folder: small JPEGs of every kind that the scanner tells apart.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { blankJpeg } from '../../../packages/pictures/dist/nvjpeg/blank-jpeg.js';

const noise = (side) =>
  sharp(
    Uint8Array.from({ length: 3 * side * side }, (_, i) => Math.imul(i, 2654435761) >>> 24),
    { raw: { width: side, height: side, channels: 3 } },
  );

/** A blank picture of 16 blocks, with a restart marker after each. */
function withRestarts() {
  const bytes = blankJpeg([32, 32, 'grey']);
  const scan = bytes.indexOf(Buffer.of(0xff, 0xda));
  const blocks = Array.from({ length: 16 }, (_, i) =>
    Buffer.of(...Array(15).fill(0), 1, 0xff, i < 15 ? 0xd0 + (i % 8) : 0xd9),
  );
  return Buffer.concat([
    bytes.subarray(0, scan),
    Buffer.of(0xff, 0xdd, 0, 4, 0, 1),
    bytes.subarray(scan, scan + 10),
    ...blocks,
  ]);
}

const seeds = await Promise.all([
  ...[8, 40].flatMap((side) => [
    noise(side).jpeg({ quality: 95 }).toBuffer(),
    noise(side).jpeg({ chromaSubsampling: '4:4:4', optimiseCoding: false }).toBuffer(),
    noise(side).toColourspace('b-w').jpeg().toBuffer(),
  ]),
  noise(8).jpeg({ progressive: true }).toBuffer(),
  noise(8).toColourspace('cmyk').jpeg().toBuffer(),
  noise(8).withMetadata({ orientation: 6 }).jpeg().toBuffer(),
  noise(8).withXmp('<x tiff:Orientation="3"/>').jpeg().toBuffer(),
  blankJpeg([32, 32, [4, 1]]),
  withRestarts(),
]);
const [folder] = process.argv.slice(2);
mkdirSync(folder, { recursive: true });
for (const [i, seed] of seeds.entries()) writeFileSync(join(folder, `${i}.jpg`), seed);
