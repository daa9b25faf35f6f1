import { addon, type Crew } from '#native';
import { isIterable, wrongType } from '#support';
import { CachedRoute } from '../delivery/cached-route.js';
import { hostRoute } from '../delivery/host-route.js';
import { InPlaceRoute } from '../delivery/in-place-route.js';
import { Link } from '../delivery/link.js';
import type { Route } from '../delivery/route.js';
import { StagedRoute } from '../delivery/staged-route.js';
import { Meter } from '../delivery/stats.js';
import { ImageDataset } from '../pictures/image-dataset.js';
import { ImageSource } from '../pictures/image-source.js';
import { Dataset } from '../sources/dataset.js';
import { DatasetSource } from '../sources/dataset-source.js';
import { MappedDataset } from '../sources/mapped-dataset.js';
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
  link: Link | undefined;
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
    createSource: (settings: Settings, crew: Crew, link: Link | undefined) => Source,
  ): Parts => {
    const settings = resolveSettings(options, kind);
    const crew = addon().createCrew(settings.gatherThreads);
    const link = settings.device && new Link(settings.device, crew);
    const route = link ? routeToDevice(data, settings, link) : hostRoute(crew);
    return { settings, source: createSource(settings, crew, link), route, link, meter, vacancies: [] };
  };
  if (data instanceof Dataset)
    return build('a data set', (settings, crew) => new DatasetSource(data, settings, crew));
  if (data instanceof MappedDataset)
    return build(
      'a mapped data set',
      (settings, crew) => new SampleSource(new MapProducer(data, settings, crew), settings, meter),
    );
  if (data instanceof ImageDataset)
    return build('pictures', (settings, crew, link) => new ImageSource(data, settings, crew, link, meter));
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
  const { source, settings, route, link, meter } = parts;
  // A retained batch keeps its whole load allocated, so a consumer that keeps many gets no large loads.
  const isForInPlace = route.name === 'in-place' && meter.mostRetainedLoads <= FEW_LOADS;
  if (parts.ring?.isForInPlace === isForInPlace) return parts.ring;
  const ring = new Ring(source, settings, isForInPlace, link?.room);
  const allVacant = Promise.all(parts.vacancies).then(() => {});
  parts.vacancies = Array.from({ length: ring.depth }, () => allVacant);
  parts.ring = ring;
  return ring;
}

function routeToDevice(data: unknown, { cache }: Settings, link: Link): Route {
  if (cache === 'none' || !(data instanceof Dataset)) return new StagedRoute(link);
  return cache === 'auto' ? new InPlaceRoute(data, link) : new CachedRoute(data, link, cache);
}
