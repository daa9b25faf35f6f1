// How a .pt2 file's facts become checks, for more kinds of input than are worth compiling.
import { describe, expect, test } from 'vitest';
import { inputPorts } from '../../packages/models/dist/runtimes/torch/inputs.js';
import { inputNames, outputNames } from '../../packages/models/dist/runtimes/torch/names.js';
import { checkInputs } from '../../packages/models/dist/signature.js';

const portsOf = (inputs, tiesGiven = false) =>
  inputPorts(
    inputs.map((axes) => ({ typeName: 'float32', axes })),
    ['a', 'b', 'c'],
    tiesGiven,
  );
const check =
  (ports, ...shapes) =>
  () =>
    checkInputs(
      ports,
      shapes.map((shape) => ({ dtype: 'f32', shape })),
    );

describe('free axes', () => {
  const open = (more = {}) => ({ min: 2, ...more });
  const ids = [open({ symbol: 's1' }), open({ symbol: 's2', stride: 1 })];

  test('with the same range are tied by their position', () => {
    const ports = portsOf([ids, [open(), open({ stride: 1 })]]);
    expect(check(ports, [1, 9], [1, 9])).not.toThrow();
    expect(check(ports, [2, 9], [9, 2])).toThrow(/axis 0 of input b to be 2/);
    expect(check(ports, [2, 9], [2, 8])).toThrow(/axis 1 of input b to be 9/);
  });

  test('with a range of their own are tied wherever they are', () => {
    const ports = portsOf([
      [open({ symbol: 's1', max: 8 }), open({ symbol: 's2', stride: 1 })],
      [open({ stride: 1 })],
    ]);
    expect(check(ports, [2, 9], [9])).not.toThrow();
    expect(check(ports, [2, 9], [2])).toThrow(RangeError);
  });

  test('may be another size plus a constant, and keep a lower bound above 2', () => {
    const ports = portsOf([[{ symbol: 's1', min: 4, max: 10, stride: 1 }], [{ min: 5, max: 11, stride: 1 }]]);
    expect(check(ports, [6], [7])).not.toThrow();
    expect(check(ports, [6], [6])).toThrow(/to be 7/);
    expect(check(ports, [3], [4])).toThrow(/from 4 to 10/);
  });

  test.for([
    {
      why: 'could be either of two',
      inputs: [ids, ids.map((axis) => ({ ...axis, symbol: `${axis.symbol}0` })), [open({ stride: 1 })]],
    },
    { why: 'is an unknown function of another', inputs: [ids, [{ min: 4, stride: 1 }]] },
  ])('are refused if one $why, unless the user ties them', ({ inputs }) => {
    expect(() => portsOf(inputs)).toThrow(/does not tell how.*option axes/);
    expect(portsOf(inputs, true)).toHaveLength(inputs.length);
  });
});

describe('the order of an input in memory', () => {
  const free = (symbol, stride?) => ({ symbol, min: 2, stride });
  const orderOf = (axes) => portsOf([axes])[0].memoryOrder;

  test('is found for channels_last with free sides, and is none for row-major', () => {
    expect(orderOf([free('s1'), { size: 3, stride: 1 }, free('s2'), free('s3', 3)])).toEqual([1, 3, 2, 0]);
    expect(orderOf([free('s1'), { size: 3 }, free('s2'), free('s3', 1)])).toBeUndefined();
    expect(orderOf([free('s1', 6), { size: 1, stride: 1 }, { size: 6, stride: 1 }])).toBeUndefined();
    expect(orderOf([])).toBeUndefined();
  });

  test('is refused for a slice or an expansion', () => {
    expect(() => orderOf([free('s1', 8), { size: 4, stride: 1 }])).toThrow(/contiguous/);
    expect(() => orderOf([free('s1', 0), { size: 4, stride: 1 }])).toThrow(/contiguous/);
  });
});

test('names come from keywords and keys, and otherwise from positions', () => {
  const leaf = { type: null, context: null, children_spec: [] };
  const tuple = (...children_spec) => ({ type: 'builtins.tuple', context: 'null', children_spec });
  const dict = (entries) => ({
    type: 'builtins.dict',
    context: JSON.stringify(Object.keys(entries)),
    children_spec: Object.values(entries),
  });
  const json = (tree) => JSON.stringify([1, tree]);
  const call = json(tuple(tuple(leaf, dict({ left: leaf })), dict({ past: tuple(leaf, leaf) })));
  expect(inputNames(call, 4)).toEqual(['input0', 'left', 'past.0', 'past.1']);
  expect(inputNames(call, 2)).toEqual(['input0', 'input1']);
  expect(outputNames(json(leaf), 1)).toEqual(['output0']);
  expect(outputNames(json(tuple(leaf, dict({ loss: leaf }))), 2)).toEqual(['output0', '1.loss']);
});
