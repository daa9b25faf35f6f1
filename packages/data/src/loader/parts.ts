import { addon, type IoThreads } from '#native';
import { isIterable, wrongType } from '#support';
import { CachedRoute } from '../delivery/cached-route.js';
import { hostRoute } from '../delivery/host-route.js';
import { InPlaceRoute } from '../delivery/in-place-route.js';
import type { Route } from '../delivery/route.js';
import { StagedRoute } from '../delivery/staged-route.js';
import { Stager } from '../delivery/stager.js';
import { Meter } from '../delivery/stats.js';
import { Dataset } from '../sources/dataset.js';
import { DatasetSource } from '../sources/dataset-source.js';
import { MappedDataset } from '../sources/mapped-dataset.js';
import { ImageSource } from '../sources/pictures/image-source.js';
import { getProducer, isIndexed } from '../sources/samples/get-producer.js';
import { IterableSource } from '../sources/samples/iterable-source.js';
import { MapProducer } from '../sources/samples/map-producer.js';
import { SampleSource } from '../sources/samples/sample-source.js';
import type { Source } from '../sources/source.js';
import { Ring } from './ring.js';
import { resolveSettings, type Settings, type SourceKind } from './settings.js';
import type { LoaderOptions } from './types.js';

const FEW_LOADS = 4;

/** What the epochs of one loader share. */
export interface Parts {
  settings: Settings;
  source: Source;
  route: Route;
  /** Undefined without a device. */
  stager: Stager | undefined;
  meter: Meter;
  /** See {@link ringFor}. */
  ring?: Ring;
  /** For each unused slot of the ring, when the consumer's work on it ends. That may be in a later epoch. */
  vacancies: Promise<void>[];
}

/** Checks a loader's arguments, and chooses its source and its route. */
export function createParts(data: unknown, options: LoaderOptions): Parts {
  const meter = new Meter();
  const build = (
    kind: SourceKind,
    createSource: (settings: Settings, ioThreads: IoThreads) => Source,
  ): Parts => {
    const settings = resolveSettings(options, kind);
    const ioThreads = addon().createIoThreads(settings.gatherThreads);
    const stager = settings.device && new Stager(settings.device, ioThreads);
    const route = stager ? routeToDevice(data, settings, stager) : hostRoute(ioThreads);
    return { settings, source: createSource(settings, ioThreads), route, stager, meter, vacancies: [] };
  };
  if (data instanceof Dataset && data.meanings.hasPictures)
    return build('pictures', (settings, ioThreads) => new ImageSource(data, settings, ioThreads, meter));
  if (data instanceof Dataset)
    return build('a data set', (settings, ioThreads) => new DatasetSource(data, settings, ioThreads));
  if (data instanceof MappedDataset)
    return build(
      'a mapped data set',
      (settings, ioThreads) => new SampleSource(new MapProducer(data, settings, ioThreads), settings, meter),
    );
  if (isIndexed(data))
    return build('a source with get()', (settings) => new SampleSource(getProducer(data), settings, meter));
  if (isIterable(data))
    return build('an iterable', (settings) => new IterableSource(data, options.fields, settings, meter));
  throw wrongType(
    'source',
    'an awaited openDataset(), openTable() or openImages(), { length, fields, get } or an iterable of samples',
    data,
  );
}

/** The ring of the next epoch. It is sized once a cache has taken its memory, and again if the route has changed. */
export function ringFor(parts: Parts): Ring {
  const { source, settings, route, stager, meter } = parts;
  // A retained batch keeps its whole load allocated, so a consumer that keeps many gets no large loads.
  const isForInPlace = route.name === 'in-place' && meter.mostRetainedLoads <= FEW_LOADS;
  if (parts.ring?.isForInPlace === isForInPlace) return parts.ring;
  const ring = new Ring(source, settings, isForInPlace, stager?.room);
  const allVacant = Promise.all(parts.vacancies).then(() => {});
  parts.vacancies = Array.from({ length: ring.depth }, () => allVacant);
  parts.ring = ring;
  return ring;
}

function routeToDevice(data: unknown, { cache, kind }: Settings, stager: Stager): Route {
  if (cache === 'none' || kind === 'pictures' || !(data instanceof Dataset)) return new StagedRoute(stager);
  return cache === 'auto' ? new InPlaceRoute(data, stager) : new CachedRoute(data, stager, cache);
}
