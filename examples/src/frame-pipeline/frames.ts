import { concatMap, forkJoin, from, map, type Observable, timer } from 'rxjs';
import sharp from 'sharp';

/** A picture as rows of RGB bytes. */
export interface Frame {
  index: number;
  width: number;
  height: number;
  pixels: Uint8Array;
}

/** Plays pictures as a camera would: at its own rate, whether or not anybody keeps up. */
export function play(pictures: readonly (string | Buffer)[], fps: number): Observable<Frame> {
  return from(pictures).pipe(
    concatMap((picture, index) => forkJoin([decode(picture, index), timer(1000 / fps)])),
    map(([frame]) => frame),
  );
}

async function decode(picture: string | Buffer, index: number): Promise<Frame> {
  const { data, info } = await sharp(picture, { autoOrient: true })
    .flatten()
    .raw()
    .toBuffer({ resolveWithObject: true })
    .catch((cause) => {
      throw new Error(`Cannot read ${typeof picture === 'string' ? picture : 'a frame'}: ${cause.message}`, {
        cause,
      });
    });
  return { index, width: info.width, height: info.height, pixels: data };
}

export async function savePng({ width, height, pixels }: Frame, path: string): Promise<void> {
  await sharp(pixels, { raw: { width, height, channels: 3 } }).toFile(path);
}

/** A short film for when the user names no pictures: three discs circling a square. */
export function demoFilm(frames: number): Buffer[] {
  return Array.from({ length: frames }, (_, frame) => {
    const discs = ['#f43', '#3d6', '#39f'].map(
      (colour, i) => `<circle cx="130" r="80" fill="${colour}" transform="rotate(${4 * frame + 120 * i})"/>`,
    );
    const square = `<rect x="-70" y="-70" width="140" height="140" fill="#fc3" transform="rotate(${-2 * frame})"/>`;
    const scene = `<svg width="640" height="480" viewBox="-320 -240 640 480">${square}${discs.join('')}</svg>`;
    return Buffer.from(scene);
  });
}
