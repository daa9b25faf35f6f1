export { Classifier, loadClassifier } from './classifier.js';
export { Embedder, type EmbedInput, loadEmbedder } from './embedder.js';
export { findTask } from './find-task.js';
export type { Activation } from './folder/labels.js';
export type { DownloadProgress } from './hub/repository.js';
export type {
  ClassifierOptions,
  EmbedderOptions,
  EmbedOptions,
  RerankerOptions,
  TaskOptions,
  TextOptions,
  TokenUsage,
  TopOptions,
} from './options.js';
export { loadReranker, type Ranked, Reranker } from './reranker.js';
export type { Label } from './top-labels.js';
