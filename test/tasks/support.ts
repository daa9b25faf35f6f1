import { execFile } from 'node:child_process';
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hasCudaProvider } from '../models/support.ts';
import { pythonEnv, pythonWith } from '../support/conda.ts';
import { devices, openForTest } from '../support/devices.ts';
import { scratchFolder } from '../support/scratch.ts';

const MAKE = fileURLToPath(new URL('../../scripts/models/make.py', import.meta.url));
const python = pythonWith('sentence_transformers');

/**
 * Models of scripts/models/task_models.py by name, each with Python's results, its `source` and the `file` to run.
 * Undefined if there is no such Python, or a public model cannot be had. CI requires both.
 */
export async function makeTaskModels(...names) {
  if (!python) return undefined;
  const made = await promisify(execFile)(python, [MAKE, 'task', ...names], {
    env: pythonEnv(),
    maxBuffer: 2 ** 26,
  }).catch((error) => {
    if (process.env.CI || names.every((name) => name.startsWith('small'))) throw error;
  });
  const entries = Object.entries(JSON.parse(made?.stdout ?? '{}')).map(([key, folder]) => {
    const expected = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
    const onnx = join(folder, 'model.onnx');
    const file = expected.name && existsSync(onnx) ? onnx : undefined;
    return [key, { ...expected, folder, source: expected.name ?? folder, file }];
  });
  return made && Object.fromEntries(entries);
}

/**
 * Declares a suite for each device. `body` gets the `models`, the device's `info`, whether they compute `onCuda`, and
 * `load(loader, source, options)`, whose task is closed after the test.
 */
export async function withTaskModels(title, names, body) {
  const models = await makeTaskModels(...names);
  if (!models) return test.skip(`${title}: needs sentence-transformers, and ${names.join(', ')}`);
  for (const info of devices) {
    const onCuda = info.backend === 'cuda' && hasCudaProvider;
    const provider = onCuda || info.kind === 'cpu' ? undefined : 'cpu';
    async function load(loader, source, options = {}, device = undefined) {
      const task = await loader(device ?? (await openForTest(info)), source, { provider, ...options });
      onTestFinished(() => task.close());
      return task;
    }
    describe(`${title}, on ${info.id}, computing on ${onCuda ? 'CUDA' : 'the CPU'}`, () =>
      body({ models, info, onCuda, load }));
  }
}

/** A copy of a model's folder. Each edit is a function of a JSON file's value, new contents, or null to remove the file. */
export function edited({ folder }, edits) {
  const copy = scratchFolder();
  cpSync(folder, copy, { recursive: true });
  for (const [name, edit] of Object.entries(edits)) {
    const path = join(copy, name);
    if (edit === null) rmSync(path);
    else
      writeFileSync(
        path,
        typeof edit === 'function' ? JSON.stringify(edit(JSON.parse(readFileSync(path, 'utf8')))) : edit,
      );
  }
  return copy;
}

/** Each vector has a cosine of at least 0.9999 with its partner, and about the same length. */
export function expectVectors(actual, expected) {
  expect(actual.map((vector) => [vector.constructor, vector.length])).toEqual(
    expected.map(({ length }) => [Float32Array, length]),
  );
  for (const [i, vector] of actual.entries()) {
    const [length, wanted] = [Math.hypot(...vector), Math.hypot(...expected[i])];
    const cosine = vector.reduce((sum, value, at) => sum + value * expected[i][at], 0) / length / wanted;
    expect(cosine, `the cosine of vector ${i}`).toBeGreaterThan(0.9999);
    expect(length / wanted, `the length of vector ${i}`).toBeCloseTo(1, 2);
  }
}

/** Each label has its score, within `tolerance`, and they are in order. */
export function expectLabels(actual, expected, tolerance) {
  expect(actual).toHaveLength(expected.length);
  for (const [i, labels] of actual.entries()) {
    const scores = labels.map(({ score }) => score);
    expect([labels.length, scores]).toEqual([expected[i].length, scores.toSorted((a, b) => b - a)]);
    for (const [place, { label, score }] of labels.entries()) {
      // A label that is not among those expected must have tied with one that is.
      const wanted = expected[i].find((other) => other.label === label) ?? expected[i][place];
      expect(Math.abs(score - wanted.score), `${label} of input ${i}`).toBeLessThan(tolerance);
    }
  }
}
