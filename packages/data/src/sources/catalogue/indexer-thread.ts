// The worker thread of one `Indexer`.

import { parentPort } from 'node:worker_threads';
import { messageOf } from '#support';
import type { ByteString } from '../../formats/picture-names.js';
import type { Progress } from '../../storage/cache/progress.js';
import { IndexBuilder, isCurrent } from './index-builder.js';
import { Survey } from './survey.js';

export type Calls = typeof calls;

export type Outcome = { result: unknown } | { failure: string; isRangeError: boolean };

export type Reply = Outcome | { progress: Progress };

const survey = new Survey();
const reply = (message: Reply) => parentPort?.postMessage(message);

const calls = {
  async add(paths: { path: ByteString; mayBeGlob: boolean }[]) {
    for (const { path, mayBeGlob } of paths) await survey.add(path, mayBeGlob);
  },

  survey: async () => ({ roots: survey.roots, key: survey.key }),

  isCurrent,

  build: (folder: string) => new IndexBuilder(survey, folder, (progress) => reply({ progress })).build(),
};

parentPort?.on('message', ({ name, argument }: { name: keyof Calls; argument: never }) => {
  calls[name](argument).then(
    (result) => reply({ result }),
    (error) => reply({ failure: messageOf(error), isRangeError: error instanceof RangeError }),
  );
});
