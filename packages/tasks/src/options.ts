import type { AbortOptions } from 'gpu-streams';
import type { Pooling } from 'gpu-streams/ops';
import type { Activation } from './folder/labels.js';
import type { Preparation } from './folder/pictures.js';
import type { DownloadProgress } from './hub/repository.js';

/** The options that `loadEmbedder`, `loadReranker` and `loadClassifier` share. */
export interface TaskOptions {
  /** The branch, tag or commit on the Hub. Default: `'main'`, as it was when first downloaded. */
  revision?: string | undefined;
  /** An ONNX or .pt2 file to run in place of the model's own network: a path within the model, or a full one. */
  file?: string | undefined;
  /** `'f32'` computes exactly in f32. Default: on CUDA, `'f16'` for a built-in network and TF32 for an ONNX file. */
  dtype?: 'f16' | 'f32' | undefined;
  /** Where the network computes, as for `loadModel`. Default: the device. */
  provider?: 'cpu' | 'cuda' | undefined;
  /** A longer text is cut to this many tokens. Default: the model's own limit. */
  maxLength?: number | undefined;
  /** Called as each file is downloaded. */
  onProgress?: ((progress: DownloadProgress) => void) | undefined;
  /** Ends the loading with the signal's reason. */
  signal?: AbortSignal | undefined;
}

/** The options of `loadEmbedder`. */
export interface EmbedderOptions extends TaskOptions {
  /** How the tokens' states become one vector. Default: the model's own. Needed if it has none. */
  pooling?: Pooling | undefined;
  /** Whether vectors are scaled to length 1. Default: whether the model has a `Normalize` module. */
  normalize?: boolean | undefined;
}

/** What some of a call's texts came to. */
export interface TokenUsage {
  /** How many tokens the model gets of them, special ones included. */
  tokens: number;
  /** How many of them were cut to the model's length. */
  truncated: number;
}

/** The options of every call that takes texts. */
export interface TextOptions extends AbortOptions {
  /** With `false`, a text that is longer than the model's limit is a `RangeError`. Default: it is cut. */
  truncate?: boolean | undefined;
  /** Called as the texts are tokenised, some at a time. */
  onTokens?: ((usage: TokenUsage) => void) | undefined;
}

/** The options of `embed` and `embedEach`. */
export interface EmbedOptions extends TextOptions {
  /** A prefix for each text. Default: the model's default prompt, if it has one. */
  prompt?: string | undefined;
  /** The same, by its name in `embedder.prompts`. */
  promptName?: string | undefined;
}

/** The options of `loadReranker`. */
export interface RerankerOptions extends TaskOptions {
  /** What turns a logit into a score. Default: the model's own, or else `'sigmoid'`. */
  activation?: 'sigmoid' | 'none' | undefined;
}

/** The options of `loadClassifier`. Those of a picture decoder replace the model's own preparation. */
export interface ClassifierOptions extends TaskOptions, Partial<Preparation> {
  /** The name of each class. Default: the model's own. */
  labels?: readonly string[] | undefined;
  /** What turns logits into scores. Default: a softmax, but a sigmoid for one label or multi-label, and none for regression. */
  activation?: Activation | undefined;
}

/** The options of `rank` and `classify`. */
export interface TopOptions extends TextOptions {
  /** The most results to give. Default: all for `rank`, and 5 for `classify`. */
  topK?: number | undefined;
}
