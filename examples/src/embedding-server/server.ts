import type { StreamPool } from 'gpu-streams';
import type { Model } from 'gpu-streams/models';
import { HttpError, type JsonServer, readJson, serveJson } from '../json-server.js';
import { embed, type Limits, warmUp } from './embed.js';

export interface Settings extends Limits {
  port: number;
  vocabulary: number;
}

/** An id outside the model's table would fail its whole batch, so it must never get that far. */
function checkIds(ids: unknown, { vocabulary, maxLength }: Settings): number[] {
  if (!Array.isArray(ids) || ids.length < 1 || ids.length > maxLength) {
    throw new HttpError(400, `"ids" must be an array of 1 to ${maxLength} token ids`);
  }
  if (!ids.every((id) => Number.isInteger(id) && id >= 0 && id < vocabulary)) {
    throw new HttpError(400, `Each of "ids" must be an integer from 0 to ${vocabulary - 1}`);
  }
  return ids;
}

/** Serves `POST /embed` and `GET /health` on the loopback interface. */
export async function serve(model: Model, pool: StreamPool, settings: Settings): Promise<JsonServer> {
  if (model.outputs.length !== 1)
    throw new Error(`The model must have one output, not ${model.outputs.length}`);
  const totals = { requests: 0, batches: 0 };
  const batcher = pool.batcher(
    (sequences: number[][], stream) => {
      totals.requests += sequences.length;
      totals.batches++;
      return embed(model, sequences, settings, stream);
    },
    { maxSize: settings.maxBatch },
  );
  // This also shows that the model takes and gives what this server expects.
  await pool.run((stream) => warmUp(model, settings, stream));

  return serveJson(
    {
      'POST /embed': async (request, signal) => {
        const { ids } = await readJson(request);
        const vector = await batcher.run(checkIds(ids, settings), { signal });
        return { embedding: Array.from(vector) };
      },
      'GET /health': () => ({ ...totals, queued: batcher.queued }),
    },
    pool,
    settings.port,
  );
}
