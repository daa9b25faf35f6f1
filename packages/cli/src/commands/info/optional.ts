import { probeRuntimes } from 'gpu-streams/models';
import { type GpuError, messageOf, oneLine } from '#support';

/** Whether a part that only some uses need is installed. */
export interface OptionalPart {
  name: string;
  neededFor: string;
  available: boolean;
  /** What was found, or why nothing was. */
  detail: string;
  remedy?: string | undefined;
}

const MODEL_FILES = {
  onnxruntime: '.onnx models',
  'onnxruntime-cuda': '.onnx models on CUDA',
  libtorch: '.pt2 models',
};

/** A package counts only if it loads, since one with native code may be installed for another platform. */
async function probePackage(name: string, neededFor: string): Promise<OptionalPart> {
  try {
    await import(name);
    return { name, neededFor, available: true, detail: 'it loads' };
  } catch (error) {
    const isAbsent = (error as NodeJS.ErrnoException).code === 'ERR_MODULE_NOT_FOUND';
    const detail = isAbsent ? 'it is not installed' : oneLine(messageOf(error));
    return { name, neededFor, available: false, detail, remedy: `Run "npm install ${name}"` };
  }
}

async function probeNvjpeg(): Promise<OptionalPart> {
  const part = { name: 'nvjpeg', neededFor: 'decoding JPEGs on CUDA' };
  try {
    const { path, version } = await (await import('gpu-streams/pictures')).findJpegDecoder();
    return { ...part, available: true, detail: `${version} (${path})` };
  } catch (error) {
    const { reason, remedy } = error as GpuError;
    return { ...part, available: false, detail: oneLine(reason), remedy };
  }
}

/** Looks for each optional part besides the drivers and NVRTC. */
export async function probeOptionalParts(): Promise<OptionalPart[]> {
  return [
    await probePackage('sharp', 'pictures that nvJPEG does not decode'),
    await probeNvjpeg(),
    ...(await probeRuntimes({ cuda: true })).map((status) => ({
      ...status,
      neededFor: MODEL_FILES[status.name],
    })),
    await probePackage('tokenizers', 'texts in gpu-streams/tasks'),
    await probePackage('rxjs', 'gpu-streams/rx'),
  ];
}
