import { GpuError } from '#support';

const ELF_MAGIC = 0x464c_457f;
const FATBIN_MAGIC = 0xba55_ed50;

/** The bytes that a binary's header says it has, or 0 for PTX. */
function declaredSize(image: Buffer): number {
  const magic = image.length >= 4 ? image.readUInt32LE(0) : 0;
  if (magic !== ELF_MAGIC && magic !== FATBIN_MAGIC) return 0;
  if (image.length < 64) return 64;
  const long = (offset: number) => Number(image.readBigUInt64LE(offset));
  if (magic === FATBIN_MAGIC) return image.readUInt16LE(6) + long(8);
  const programHeaders = long(32) + image.readUInt16LE(54) * image.readUInt16LE(56);
  const sectionHeaders = long(40) + image.readUInt16LE(58) * image.readUInt16LE(60);
  return Math.max(programHeaders, sectionHeaders);
}

/** The driver takes a pointer and no length, so it would read past the end of a file that was cut short. */
export function checkImage(code: Uint8Array): Uint8Array {
  const image = Buffer.from(code.buffer, code.byteOffset, code.byteLength);
  const declared = declaredSize(image);
  if (image.length === 0 || declared > image.length) {
    const log = image.length === 0 ? 'it is empty' : `it has ${image.length} of its ${declared} bytes`;
    throw new GpuError('COMPILE', `The code cannot be loaded: ${log}`, { operation: 'load', log });
  }
  const startsWithByteOrderMark = image.length > 3 && image.readUIntBE(0, 3) === 0xefbbbf;
  return startsWithByteOrderMark ? image.subarray(3) : image;
}
