import { listSafetensors } from '#safetensors';
import { messageOf, show } from '#support';
import { badData, unsupported } from '../folder/folder.js';

/** The element types of ONNX. */
export const [FLOAT, INT32, INT64, FLOAT16] = [1, 6, 7, 10];
const TYPES: Record<string, { code: number; bytes: number }> = {
  F32: { code: FLOAT, bytes: 4 },
  F16: { code: FLOAT16, bytes: 2 },
  BF16: { code: 16, bytes: 2 },
};

/** Where a tensor lies in its file. */
export interface StoredTensor {
  type: number;
  shape: readonly number[];
  offset: number;
  length: number;
}

/** A safetensors file, whose names may start with the model's type. */
export class Weights {
  readonly path: string;
  readonly #header: Awaited<ReturnType<typeof listSafetensors>>;

  private constructor(path: string, header: Awaited<ReturnType<typeof listSafetensors>>) {
    this.path = path;
    this.#header = header;
  }

  static async open(path: string): Promise<Weights> {
    const header = await listSafetensors(path).catch((cause) => {
      throw badData(`its weights cannot be read: ${messageOf(cause)}`);
    });
    return new Weights(path, header);
  }

  /** Throws unless the file has this tensor, with this shape. Old files call a normalisation's weights gamma and beta. */
  find(name: string, shape: readonly number[]): StoredTensor {
    const { tensors, dataStart } = this.#header;
    const old = name
      .replace(/LayerNorm\.weight$/, 'LayerNorm.gamma')
      .replace(/LayerNorm\.bias$/, 'LayerNorm.beta');
    const names = ['', 'bert.', 'distilbert.', 'roberta.'].flatMap((prefix) => [prefix + name, prefix + old]);
    const tensor = tensors.get(names.find((each) => tensors.has(each)) ?? name);
    if (!tensor) throw badData(`its weights lack ${name}`);
    const type = TYPES[tensor.dtype];
    if (!type?.code)
      throw unsupported(`its weight ${name} has the dtype ${show(tensor.dtype)}, which is not implemented`);
    const length = tensor.end - tensor.start;
    if (
      `${tensor.shape}` !== `${shape}` ||
      length !== shape.reduce((bytes, size) => bytes * size, type.bytes)
    )
      throw badData(
        `its weight ${name} has the shape [${tensor.shape.join(', ')}], where its settings need [${shape.join(', ')}]`,
      );
    return { type: type.code, shape, offset: dataStart + tensor.start, length };
  }
}
