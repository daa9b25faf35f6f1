import { addon } from '#native';
import { isObject, wrongType } from '#support';
import { CachedRoute } from '../delivery/cached-route.js';
import { hostRoute } from '../delivery/host-route.js';
import type { Route } from '../delivery/route.js';
import { StagedRoute } from '../delivery/staged-route.js';
import { Meter } from '../delivery/stats.js';
import { Streams } from '../delivery/streams.js';
import { isIterable } from '../order/deal.js';
import { Dataset } from '../sources/dataset.js';
import { DatasetSource } from '../sources/dataset-source.js';
import { GetSource, type IndexedSource } from '../sources/get-source.js';
import { IterableSource } from '../sources/iterable-source.js';
import type { Source } from '../sources/source.js';
import { type Ring, sizeRing } from './ring.js';
import { resolveSettings, type Settings, type SourceKind } from './settings.js';
import type { LoaderOptions } from './types.js';

/** What the epochs of one loader share. */
export interface Parts {
  settings: Settings;
  source: Source;
  route: Route;
  /** Undefined without a device. */
  streams: Streams | undefined;
  meter: Meter;
  ring: Ring;
  /** For each unused slot of the ring, when the consumer's work on it ends. That may be in a later epoch. */
  vacancies: Promise<void>[];
}

/** Checks a loader's arguments, and chooses its source and its route. */
export function createParts(data: unknown, options: LoaderOptions): Parts {
  const meter = new Meter();
  const build = (kind: SourceKind, createSource: (settings: Settings) => Source): Parts => {
    const settings = resolveSettings(options, kind);
    const source = createSource(settings);
    const streams = settings.device && new Streams(settings.device);
    const route = chooseRoute(data, settings, streams);
    return {
      settings,
      source,
      route,
      streams,
      meter,
      ring: sizeRing(source.fields, settings),
      vacancies: [],
    };
  };
  if (data instanceof Dataset) return build('a data set', (settings) => new DatasetSource(data, settings));
  if (isIndexed(data))
    return build('a source with get()', (settings) => new GetSource(data, settings, meter));
  if (isIterable(data))
    return build('an iterable', (settings) => new IterableSource(data, options.fields, settings, meter));
  throw wrongType(
    'source',
    'an awaited openDataset(), { length, fields, get } or an iterable of samples',
    data,
  );
}

function isIndexed(source: unknown): source is IndexedSource {
  return isObject(source) && typeof source.get === 'function';
}

function chooseRoute(data: unknown, { cache, gatherThreads }: Settings, streams: Streams | undefined): Route {
  const crew = addon().createCrew(gatherThreads);
  if (!streams) return hostRoute(crew);
  if (cache === 'none' || !(data instanceof Dataset)) return new StagedRoute(crew, streams);
  return new CachedRoute(data, crew, streams, cache);
}
