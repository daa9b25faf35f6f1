import { fileURLToPath } from 'node:url';

/** The path of a file in the copy of the package that is being measured. */
export function fileOfPackage(path: string): string {
  return fileURLToPath(new URL(path, import.meta.resolve('gpu-streams/package.json')));
}
