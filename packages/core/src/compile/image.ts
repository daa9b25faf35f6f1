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

const SYMBOL_TABLE = 2;
const SYMBOL_BYTES = 24;
/** `STT_OBJECT`, and the type that older toolkits give a variable. */
const VARIABLE_TYPES = [1, 13];
const PTX_VARIABLE =
  /^\s*(?:\.(?:visible|weak|common)\s+)?\.(?:global|const)\s+(?:\.align\s+\d+\s+|\.\S+\s+)+([\w$]+)/gm;

function cubinVariables(image: Buffer): string[] {
  const long = (offset: number) => Number(image.readBigUInt64LE(offset));
  const header = (section: number) => long(40) + section * image.readUInt16LE(58);
  const symbols: string[] = [];
  for (let section = 0; section < image.readUInt16LE(60); section++) {
    const table = header(section);
    if (image.readUInt32LE(table + 4) !== SYMBOL_TABLE) continue;
    const names = long(header(image.readUInt32LE(table + 40)) + 24);
    const start = long(table + 24);
    for (let at = start; at < start + long(table + 32); at += SYMBOL_BYTES) {
      if (!VARIABLE_TYPES.includes(image.readUInt8(at + 4) & 0xf)) continue;
      const name = names + image.readUInt32LE(at);
      symbols.push(image.toString('utf8', name, image.indexOf(0, name)));
    }
  }
  return symbols;
}

/** The symbols of the variables in a cubin or PTX, without the compiler's own. The driver cannot list them. */
export function variablesOf(code: Uint8Array): string[] {
  const image = Buffer.from(code.buffer, code.byteOffset, code.byteLength);
  try {
    const symbols =
      image.length >= 4 && image.readUInt32LE(0) === ELF_MAGIC
        ? cubinVariables(image)
        : Array.from(image.toString('latin1').matchAll(PTX_VARIABLE), ([, symbol]) => symbol as string);
    return symbols.filter((symbol) => /^(?!__(cudart|nv|unnamed))[^.$]+$/.test(symbol));
  } catch (cause) {
    const log = 'its table of symbols lies outside it';
    throw new GpuError('COMPILE', `The code cannot be loaded: ${log}`, { operation: 'load', log, cause });
  }
}
