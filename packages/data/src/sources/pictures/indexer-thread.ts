// The worker thread of one `Indexer`.

import type { ByteString } from '../../formats/picture-names.js';
import type { Progress } from '../../storage/cache/progress.js';
import { IndexBuilder, type IndexRequest, isCurrent } from './index-builder.js';
import { classesOfSplits } from './splits.js';
import { Survey } from './survey.js';

export type Calls = typeof calls;

type Report = (progress: Progress) => void;
export type Call = { name: keyof Calls; argument: unknown };

const survey = new Survey();

const calls = {
  async add(paths: { path: ByteString; mayBeGlob: boolean }[]) {
    for (const { path, mayBeGlob } of paths) await survey.add(path, mayBeGlob);
  },

  survey: async () => ({ roots: survey.roots, key: survey.key }),

  isCurrent,
  classesOfSplits: async (own: readonly string[]) => classesOfSplits(survey.roots, own),

  build: (request: IndexRequest, report: Report) => new IndexBuilder(survey, request, report).build(),
};

export default ({ name, argument }: Call, report: Report) => calls[name](argument as never, report);
