import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { loadModel } from 'gpu-streams/models';
import { expect, test } from 'vitest';
import { failureOf, gpuError } from '../conformance/support/rig.ts';
import { runScript } from '../support/child.ts';
import { openForTest } from '../support/devices.ts';
import { scratchFolder } from '../support/scratch.ts';
import { contentsOf, hasCudaProvider, mixedCase, refusal, tensor, withModels } from './support.ts';

await withModels(
  'loadModel',
  'onnx',
  ['mixed', 'nonzero', 'strings', 'resnet18'],
  ({ onCuda, info, paths, options, setUp }) => {
    const load = async (path, more = {}) => loadModel(await openForTest(info), path, { ...options, ...more });

    test('tells the outputs too, and takes a file URL', async () => {
      const model = await load(pathToFileURL(paths.mixed));
      expect([model.format, ...model.outputs.slice(0, 2)]).toEqual([
        'onnx',
        { name: 'scores', dtype: 'f32', shape: [3, null], axes: [null, 'batch'] },
        { name: 'positive', dtype: 'u8', shape: [null, 3], axes: ['batch', null] },
      ]);
    });

    test('follows an output whose shape depends on the values, for an input of any rank', async () => {
      const { model, stream, device } = await setUp('nonzero');
      expect(model.inputs).toEqual([{ name: 'values', dtype: 'i32', shape: null, axes: null }]);
      const placesOf = async (values, shape = [values.length]) => {
        using input = tensor(stream, 'i32', shape, (i) => values[i]);
        using places = (await model.run(stream, { values: input })).places;
        return await contentsOf(stream, places);
      };
      expect(await placesOf([0, 5, 5, 0])).toMatchObject({ shape: [1, 2], values: [1, 2] });
      expect(await placesOf([5, 0, 0, 5])).toMatchObject({ shape: [1, 2], values: [0, 3] });
      expect(await placesOf([5, 5, 0, 5])).toMatchObject({ shape: [1, 3], values: [0, 1, 3] });
      expect(await placesOf([0, 0, 0, 0])).toMatchObject({ shape: [1, 0], values: [] });
      expect(await placesOf([0, 0, 5, 0], [2, 2])).toMatchObject({ shape: [2, 1], values: [1, 0] });
      expect(await placesOf([])).toMatchObject({ shape: [1, 0], values: [] });
      await stream.synchronize();
      expect(device.stats().liveBytes).toBe(0);
    });

    test("fails a run with the runtime's reason, and the stream goes on", async () => {
      const { model, stream } = await setUp();
      const { inputs } = mixedCase(stream);
      const uneven = inputs.with(2, tensor(stream, 'u8', [2]));
      for (const _ of ['before its shapes are known', 'after']) {
        expect(await failureOf(model.run(stream, uneven))).toEqual(
          refusal('DRIVER', /ONNX Runtime failed.*broadcast/s),
        );
        await model.run(stream, inputs);
      }
      await stream.synchronize();
    });

    test('lets the event loop turn during a run', async () => {
      const { model, stream, device } = await setUp('resnet18', { threads: 1 });
      const image = device.alloc('f32', [2, 3, 224, 224]);
      await stream.fill(image, 1);
      let turns = 0;
      const ticker = setInterval(() => turns++, 1);
      await model.run(stream, [image]).finally(() => clearInterval(ticker));
      expect(turns).toBeGreaterThan(3);
    });

    test('the option axes ties axes, and replaces the names in the file', async () => {
      const { model, stream } = await setUp('mixed', { axes: [['n', null], ['n', 'n'], [null]] });
      expect(() => model.run(stream, mixedCase(stream, 3, 2).inputs)).toThrow(
        /axis 1 of input input1 to be 3/,
      );
      expect(model.inputs[1].axes).toEqual(['n', 'n']);
      const { inputs } = mixedCase(stream, 3, 3);
      expect((await model.run(stream, inputs.with(2, inputs[2].rows(0, 1))))[1].shape).toEqual([3, 3]);
      await expect(load(paths.mixed, { axes: [[]] })).rejects.toThrow(/one array for each of the 3 inputs/);
      await expect(load(paths.mixed, { axes: [[], [], []] })).rejects.toThrow(/axes\[0\]/);
    });

    test('names the file and the cause if it is no model that can run', async () => {
      const folder = scratchFolder();
      const file = (name, bytes) => {
        writeFileSync(join(folder, name), bytes);
        return join(folder, name);
      };
      copyFileSync(paths.mixed, join(folder, 'alone.onnx'));
      const refusals = [
        [join(folder, 'missing.onnx'), 'BAD_DATA', /missing\.onnx.*no such file/],
        [folder, 'BAD_DATA', /it is a folder, not a \.pt2 or \.onnx file/],
        [file('empty.onnx', ''), 'BAD_DATA', /empty\.onnx: it is empty/],
        [
          file('cut.onnx', readFileSync(paths.mixed).subarray(0, 200)),
          'BAD_DATA',
          /cut\.onnx.*protobuf parsing failed/,
        ],
        [
          file('lfs.onnx', 'version https://git-lfs.github.com/spec/v1\noid sha256:0\n'),
          'BAD_DATA',
          /git lfs pull/,
        ],
        [join(folder, 'alone.onnx'), 'BAD_DATA', /weights\.data/],
        [file('model.safetensors', '{}'), 'UNSUPPORTED', /holds only weights/],
        [paths.strings, 'UNSUPPORTED', /text has the ONNX element type 8/],
      ];
      const device = await openForTest(info);
      for (const [path, code, message] of refusals) {
        expect(await failureOf(loadModel(device, path, options))).toEqual(refusal(code, message));
      }
    });

    test('says what to install where there is no runtime', async () => {
      const { stdout } = await runScript(new URL('scripts/load.mjs', import.meta.url), {
        device: info.id,
        args: [paths.mixed, JSON.stringify(options)],
        nodeArgs: ['--import', new URL('scripts/hide-onnxruntime.mjs', import.meta.url).href],
        env: { GPU_STREAMS_ONNXRUNTIME: undefined },
      });
      expect(stdout).toMatch(/^UNSUPPORTED: .*ONNX Runtime was not found.*npm install onnxruntime-node/);
    });

    test("leaves none of ONNX Runtime's telemetry in the user's folders", async () => {
      const home = scratchFolder();
      const { stdout } = await runScript(new URL('scripts/load.mjs', import.meta.url), {
        device: info.id,
        args: [paths.mixed, JSON.stringify(options)],
        // The runtime also keeps quiet under CI.
        env: { HOME: home, XDG_CACHE_HOME: home, CI: undefined, ORT_DISABLE_TELEMETRY: undefined },
      });
      expect(stdout).toBe('loaded\n');
      expect(readdirSync(home, { recursive: true }).filter((name) => /onnxruntime/.test(name))).toEqual([]);
    });

    test('says what is wrong with a library that is named', async () => {
      const notLoaded = async (library) => failureOf(load(paths.mixed, { library }));
      const folder = scratchFolder();
      expect(await notLoaded(folder)).toEqual(refusal('UNSUPPORTED', /there is no libonnxruntime\.so in/));
      expect(await notLoaded(join(folder, 'none.so'))).toEqual(refusal('UNSUPPORTED', /does not exist/));
      writeFileSync(join(folder, 'libonnxruntime.so'), 'text');
      expect(await notLoaded(folder)).toEqual(refusal('UNSUPPORTED', /cannot be used as ONNX Runtime/));
    });

    test.skipIf(onCuda || (info.backend === 'cuda' && hasCudaProvider))(
      'says how to go on where the provider cannot be had',
      async () => {
        const provider = info.kind === 'cpu' ? 'cuda' : undefined;
        const remedy =
          info.backend === 'cuda' ? /no CUDA provider.*npm rebuild.*provider: 'cpu'/ : /provider: 'cpu'/;
        expect(await failureOf(load(paths.mixed, { provider }))).toEqual(refusal('UNSUPPORTED', remedy));
      },
    );

    test('ends at an abort, or when its device closes', async () => {
      const device = await openForTest(info);
      const controller = new AbortController();
      const aborted = failureOf(loadModel(device, paths.resnet18, { ...options, signal: controller.signal }));
      controller.abort('enough');
      expect(await aborted).toBe('enough');
      const loading = failureOf(loadModel(device, paths.resnet18, options));
      await new Promise((resolve) => setTimeout(resolve, 15));
      await device.close();
      expect([await loading, await failureOf(loadModel(device, paths.mixed, options))]).toEqual([
        gpuError('CLOSED'),
        gpuError('CLOSED'),
      ]);
    });

    test('refuses bad arguments', async () => {
      await expect(loadModel({}, paths.mixed)).rejects.toThrow(/device to be a Device/);
      await expect(load(5)).rejects.toThrow(/path to be a string or a URL/);
      await expect(load(paths.mixed, { provider: 'tpu' })).rejects.toThrow(/one of 'cpu', 'cuda'/);
      await expect(load(paths.mixed, { threads: 0 })).rejects.toThrow(RangeError);
      await expect(load(paths.mixed, { name: 'a' })).rejects.toThrow(/option name is only for \.pt2/);
    });
  },
);
