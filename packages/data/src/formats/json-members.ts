import { pace } from '#support';

/** The most JSON that is parsed at once. `JSON.parse` can take a minute and gigabytes over 100 MB. */
const MAX_PIECE_BYTES = 64 * 1024;

const SCAN_SLICE_BYTES = 32 * 1024;

const [QUOTE, BACKSLASH, COLON, COMMA, OPEN, CLOSE, OPEN_LIST, CLOSE_LIST] = Buffer.from('"\\:,{}[]');

function isSpace(byte: number | undefined): boolean {
  return byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09;
}

function notJson(what: string, cause?: unknown): Error {
  return new Error(`${what} is not valid JSON`, cause === undefined ? undefined : { cause });
}

/** Parses a small piece of the JSON that `what` names. */
export function parsePiece(piece: Buffer, what: string): unknown {
  if (piece.length > MAX_PIECE_BYTES)
    throw new Error(`${what} has an entry of ${piece.length} bytes, past the limit of ${MAX_PIECE_BYTES}`);
  try {
    return JSON.parse(piece.toString());
  } catch (cause) {
    throw notJson(what, cause);
  }
}

/**
 * Calls `visit` with the name and the unparsed value of each member of a JSON object. It takes no memory of its
 * own and lets the event loop turn, whatever the text holds.
 */
export async function forEachMember(
  json: Buffer,
  what: string,
  visit: (name: string, value: Buffer) => void,
): Promise<void> {
  let depth = 0;
  let isInString = false;
  let isOver = false;
  let members = 0;
  /** The first byte of the current member, its colon, and the last byte so far that is not white space. */
  let [first, colon, last] = [-1, -1, -1];
  let at = 0;

  const endMember = () => {
    const name = colon < 0 ? undefined : parsePiece(json.subarray(first, colon), what);
    if (typeof name !== 'string') throw notJson(what);
    visit(name, json.subarray(colon + 1, last + 1));
    members++;
    first = colon = -1;
  };
  const scan = (end: number) => {
    for (; at < end; at++) {
      const byte = json[at];
      if (isInString) {
        if (byte === BACKSLASH) at++;
        else if (byte === QUOTE) isInString = false;
      } else if (isSpace(byte)) {
        continue;
      } else if (depth === 0) {
        if (isOver || byte !== OPEN) throw notJson(what);
        depth = 1;
      } else if (depth === 1 && (byte === COMMA || byte === CLOSE)) {
        if (byte === COMMA || first >= 0 || members > 0) endMember();
        isOver = byte === CLOSE;
        if (isOver) depth = 0;
      } else {
        if (first < 0) first = at;
        if (byte === QUOTE) isInString = true;
        else if (byte === OPEN || byte === OPEN_LIST) depth++;
        else if (byte === CLOSE || byte === CLOSE_LIST) depth--;
        else if (byte === COLON && depth === 1 && colon < 0) colon = at;
        if (depth === 0) throw notJson(what);
      }
      last = at;
    }
  };

  while (at < json.length) {
    scan(Math.min(at + SCAN_SLICE_BYTES, json.length));
    await pace();
  }
  if (!isOver) throw notJson(what);
}
