// Downloading, against a server of our own that answers as the Hub does.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { loadEmbedder } from 'gpu-streams/tasks';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { failureOf, range } from '../conformance/support/rig.ts';
import { refusal } from '../models/support.ts';
import { scratchFolder } from '../support/scratch.ts';
import { expectVectors, withTaskModels } from './support.ts';

const COMMIT = 'c0'.repeat(20);
const ID = 'owner/model';

afterEach(() => vi.unstubAllEnvs());

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());

/** Serves a folder as the one commit of ID, in pages of five files. `hub.send` may be replaced to spoil a download. */
async function serve(folder) {
  const entries = filesIn(folder).map((path) => {
    const bytes = readFileSync(join(folder, path));
    const oid = createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
    const lfs = path.endsWith('.safetensors')
      ? { oid: createHash('sha256').update(bytes).digest('hex') }
      : undefined;
    return { type: 'file', path, size: bytes.length, oid, lfs };
  });
  const hub = {
    entries,
    requests: [],
    home: scratchFolder(),
    send: (response, bytes) => response.end(bytes),
  };
  const server = createServer(({ url, headers }, response) => {
    hub.requests.push(url);
    const { pathname, searchParams } = new URL(url, 'http://localhost');
    const from = Number(searchParams.get('cursor'));
    const [, file] = new RegExp(`^/${ID}/resolve/${COMMIT}/(.*)`).exec(pathname) ?? [];
    if (headers.authorization !== 'Bearer secret') return response.writeHead(401).end();
    if (file) return hub.send(response, readFileSync(join(folder, file)), file);
    if (pathname === `/api/models/${ID}/revision/main`) return response.end(JSON.stringify({ sha: COMMIT }));
    if (pathname !== `/api/models/${ID}/tree/${COMMIT}`) return response.writeHead(404).end();
    if (from + 5 < entries.length)
      response.setHeader('link', `<${process.env.HF_ENDPOINT}${pathname}?cursor=${from + 5}>; rel="next"`);
    response.end(JSON.stringify(entries.slice(from, from + 5)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const env = {
    HF_ENDPOINT: `http://127.0.0.1:${server.address().port}`,
    HF_HOME: hub.home,
    HF_TOKEN: 'secret',
    HF_HUB_CACHE: '',
    HF_HUB_OFFLINE: '',
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return hub;
}

await withTaskModels('a model of the Hub', ['small_bert'], ({ models: { small_bert: model }, load }) => {
  const expectLoads = async (options) =>
    expectVectors(await (await load(loadEmbedder, ID, options)).embed(model.texts), model.vectors);
  const drafts = ({ home }) =>
    readdirSync(home, { recursive: true }).filter((name) => name.endsWith('.incomplete'));

  test("is downloaded into Python's cache with progress, in the files that are needed, and then needs no network", async () => {
    const hub = await serve(model.folder);
    const progress = new Map();
    await expectLoads({ onProgress: ({ file, loaded, total }) => progress.set(file, loaded / total) });
    expect(new Set(progress.values())).toEqual(new Set([1]));
    expect(filesIn(model.folder).filter((name) => !progress.has(name))).toEqual(
      expect.arrayContaining(['README.md', 'expected.json']),
    );

    const root = join(hub.home, 'hub/models--owner--model');
    const { lfs } = hub.entries.find(({ path }) => path === 'model.safetensors');
    expect(readFileSync(join(root, 'refs/main'), 'utf8')).toBe(COMMIT);
    expect(readlinkSync(join(root, 'snapshots', COMMIT, 'model.safetensors'))).toBe(`../../blobs/${lfs.oid}`);

    hub.requests.length = 0;
    await expectLoads();
    await expectLoads({ revision: COMMIT });
    vi.stubEnv('HF_HUB_OFFLINE', '1');
    await expectLoads();
    expect(await failureOf(load(loadEmbedder, 'owner/other'))).toEqual(
      refusal('BAD_DATA', /not in the cache.*HF_HUB_OFFLINE/),
    );
    expect(hub.requests).toEqual([]);
  });

  test('may be downloaded three times at once', async () => {
    const hub = await serve(model.folder);
    await Promise.all(range(3, () => expectLoads()));
    expect(drafts(hub)).toEqual([]);
  });

  test.for([
    [
      'is cut off',
      (response, bytes) => response.write(bytes.subarray(0, 99), () => response.destroy()),
      /download from .* failed/,
    ],
    ['ends early', (response, bytes) => response.end(bytes.subarray(0, -1)), /wrong checksum/],
    [
      'has a wrong byte',
      (response, bytes) => response.end(bytes.with(500, bytes[500] ^ 1)),
      /wrong checksum/,
    ],
    ['goes on too long', (response, bytes) => response.end(Buffer.concat([bytes, bytes])), /longer than/],
    ['fails on the server', (response) => response.writeHead(503).end(), /status 503.*Try again/],
  ])('leaves nothing broken if a download %s', async ([, spoil, message]) => {
    const hub = await serve(model.folder);
    const { send } = hub;
    for (const victim of ['tokenizer.json', 'model.safetensors']) {
      hub.send = (response, bytes, file) => (file === victim ? spoil : send)(response, bytes);
      expect([await failureOf(load(loadEmbedder, ID)), drafts(hub)]).toEqual([
        refusal('BAD_DATA', message),
        [],
      ]);
    }
    hub.send = send;
    await expectLoads();
  });

  test('stops a stalled download at an abort', async () => {
    const hub = await serve(model.folder);
    const { send } = hub;
    hub.send = (response, bytes) => response.write(bytes.subarray(0, 9));
    const controller = new AbortController();
    const onProgress = ({ loaded }) => loaded > 0 && controller.abort('enough');
    expect(await failureOf(load(loadEmbedder, ID, { onProgress, signal: controller.signal }))).toBe('enough');
    await expect.poll(() => drafts(hub)).toEqual([]);
    hub.send = send;
    await expectLoads();
  });

  test('says what to check for a wrong name or token, and refuses a listing with a path for a hash', async () => {
    const hub = await serve(model.folder);
    expect(await failureOf(load(loadEmbedder, 'owner/absent'))).toEqual(
      refusal('BAD_DATA', /owner\/absent.*404.*Check the name/),
    );
    await expect(load(loadEmbedder, ID, { revision: 'a/../../b' })).rejects.toThrow(RangeError);
    hub.entries[0].oid = '../elsewhere';
    hub.entries[0].lfs = undefined;
    expect(await failureOf(load(loadEmbedder, ID))).toEqual(refusal('BAD_DATA', /in the place of a hash/));
    vi.stubEnv('HF_TOKEN', '');
    expect(await failureOf(load(loadEmbedder, ID))).toEqual(refusal('BAD_DATA', /401.*HF_TOKEN/));
  });
});

await withTaskModels('the real Hub', ['minilm'], ({ models: { minilm }, load }) => {
  test.skipIf(process.env.HF_HUB_OFFLINE)(
    'gives all-MiniLM-L6-v2 to an empty cache (needs the network)',
    async () => {
      vi.stubEnv('HF_HUB_CACHE', scratchFolder());
      expectVectors(await (await load(loadEmbedder, minilm.source)).embed(minilm.texts), minilm.vectors);
    },
  );
});
