import type { Metadata } from 'sharp';

/** EXIF's entry for the orientation, in hexadecimal and in either byte order. */
const ENTRY = /^(?:..)*?(?:0112000300000001000(.)|12010300010000000(.))/s;

/**
 * The orientation that Pillow finds where libvips does not look, or else 0. That is in ImageMagick's text form of EXIF,
 * and in XMP unless EXIF has one.
 */
export function orientationBesideExif({ format, exif, xmp, comments }: Metadata): number {
  if (format === 'tiff' || format === 'heif' || ENTRY.test(exif?.toString('hex') ?? '')) return 0;
  const text = exif ? undefined : comments?.find(({ keyword }) => keyword === 'Raw profile type exif')?.text;
  const [, big, little] = ENTRY.exec(text?.split('\n').slice(3).join('') ?? '') ?? [];
  return Number(
    big ?? little ?? /tiff:Orientation(?:="|>)(\d)/.exec(xmp?.toString('latin1') ?? '')?.[1] ?? 0,
  );
}
