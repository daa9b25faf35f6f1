import { checkInteger, checkKeys, dtypes } from '#support';
import type { Connection } from '../driver/connection.js';
import type { Encoder } from '../driver/encoder.js';
import type { Label } from '../engine/operation.js';
import { addressOf } from '../memory/allocation.js';
import type { View } from '../memory/view.js';
import { checkSides, copyLabel } from './copy.js';
import type { Recordable, Rows, User } from './operation.js';

/** The rectangle of `stream.copy2D`, in elements. */
export interface Rectangle {
  /** The elements in a row. */
  width: number;
  /** The number of rows. */
  height: number;
  /** From the start of one row of `dst` to that of the next. By default `width`. */
  dstPitch?: number | undefined;
  /** The same for `src`. */
  srcPitch?: number | undefined;
}

/** One side of the copy, in bytes. */
interface Side {
  view: View;
  /** From the start of the first row to the end of the last. */
  span: number;
  pitch: number;
}

function sideOf(name: string, view: View, width: number, height: number, pitch: unknown = width): Side {
  const step = checkInteger(`${name}Pitch`, pitch, width);
  const length = width === 0 || height === 0 ? 0 : (height - 1) * step + width;
  if (length > view.length)
    throw new RangeError(`The rows take ${length} elements, but ${name} has ${view.length}`);
  const { bytes } = dtypes[view.dtype];
  return { view, span: length * bytes, pitch: (height > 1 ? step : width) * bytes };
}

/** Whether any row of `a` meets one of `b`. Rows are `width` bytes long. */
function overlap(a: Side, b: Side, width: number, height: number): boolean {
  const distance = addressOf(a.view) - addressOf(b.view);
  if (distance >= b.span || -distance >= a.span) return false;
  for (let row = 0; row < height; row++) {
    const start = distance + row * a.pitch;
    const firstEndingLater = Math.max(Math.floor((start - width) / b.pitch) + 1, 0);
    if (firstEndingLater < height && firstEndingLater * b.pitch < start + width) return true;
  }
  return false;
}

/** `stream.copy2D`: rows of one buffer to rows of another. */
export class Copy2D implements Recordable {
  readonly name = 'copy2D';
  readonly load = 1;
  readonly quick = true;
  readonly #to: Side;
  readonly #from: Side;
  readonly #rowBytes: number;
  readonly #height: number;

  constructor(connection: Connection, dst: unknown, src: unknown, rectangle: Rectangle) {
    const { to, from } = checkSides(connection, dst, src);
    checkKeys('the rectangle', rectangle, ['width', 'height', 'dstPitch', 'srcPitch']);
    const width = checkInteger('width', rectangle.width, 0);
    const height = checkInteger('height', rectangle.height, 0);
    this.#to = sideOf('dst', to, width, height, rectangle.dstPitch);
    this.#from = sideOf('src', from, width, height, rectangle.srcPitch);
    this.#rowBytes = width * dtypes[to.dtype].bytes;
    this.#height = width === 0 ? 0 : height;
    if (overlap(this.#to, this.#from, this.#rowBytes, this.#height))
      throw new RangeError('The source and the destination of a copy overlap');
  }

  get likeness(): number {
    return -this.#rowBytes * this.#height;
  }

  declare(user: User): void {
    user.use(this.#from.view, 'read', this.#rowsOf(this.#from));
    user.use(this.#to.view, 'overwrite', this.#rowsOf(this.#to));
  }

  issue(encoder: Encoder): 'done' {
    const [to, from] = [this.#to, this.#from];
    if (this.#height > 0)
      encoder.copy2D(
        addressOf(to.view),
        to.pitch,
        addressOf(from.view),
        from.pitch,
        this.#rowBytes,
        this.#height,
      );
    return 'done';
  }

  label(): Label {
    return copyLabel(this.#to.view, this.#from.view, this.#rowBytes * this.#height);
  }

  #rowsOf({ span, pitch }: Side): Rows {
    const isOneRun = span === 0 || pitch === this.#rowBytes;
    return isOneRun
      ? { count: 1, width: span, pitch }
      : { count: this.#height, width: this.#rowBytes, pitch };
  }
}
