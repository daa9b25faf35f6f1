// How a .pt2 file's facts become checks, for more kinds of input than are worth compiling.
import { describe, expect, test } from 'vitest';
import { inputPorts } from '../../packages/models/dist/runtimes/torch/inputs.js';
import { inputNames, outputNames } from '../../packages/models/dist/runtimes/torch/names.js';
import { checkInputs, checkNoOpenAxes, nameAxes } from '../../packages/models/dist/signature.js';

function portsOf(inputs, { axes, contiguous } = {}) {
  const sources = inputs.map((axes) => ({ typeName: 'float32', axes }));
  const found = inputPorts(sources, ['a', 'b', 'c'], { contiguous });
  const ports = axes ? nameAxes(found, axes) : found;
  checkNoOpenAxes(ports);
  return ports;
}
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

  test('with the same range are tied as the user says', () => {
    const ports = portsOf([ids, [open(), open({ stride: 1 })]], {
      axes: [
        ['n', 'm'],
        ['n', 'm'],
      ],
    });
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

  test('may be a multiple of a size that no axis has', () => {
    const ports = portsOf([
      [open({ symbol: 's1', max: 8 }), { symbol: 's2', factor: 1 / 32, min: 64, max: 256, stride: 1 }],
    ]);
    expect(check(ports, [2, 96])).not.toThrow();
    expect(check(ports, [2, 80])).toThrow(/a multiple of 32/);
  });

  test('are not confused by ranges that fit by chance', () => {
    const [batch, length] = [open({ max: 32 }), open({ max: 512, stride: 1 })];
    const ports = portsOf([
      [
        { ...batch, symbol: 's1' },
        { ...length, symbol: 's2' },
      ],
      [batch, length],
    ]);
    expect(check(ports, [3, 9], [3, 9])).not.toThrow();
    expect(check(ports, [3, 9], [3, 19])).toThrow(/to be 9/);
  });

  test.for([
    { why: 'could be either of two', inputs: [ids, [open({ stride: 1 })]] },
    { why: 'is an unknown function of another', inputs: [ids, [{ min: 4, stride: 1 }]] },
    {
      why: 'could be one size or twice another',
      inputs: [
        [open({ symbol: 's1', max: 8 }), { symbol: 's2', min: 4, max: 16, stride: 1 }],
        [{ min: 4, max: 16, stride: 1 }],
      ],
    },
  ])('are refused if one $why, unless the user ties it', ({ inputs }) => {
    for (const axes of [undefined, [[null, null], [null]], [[null, null], ['m']]])
      expect(() => portsOf(inputs, { axes })).toThrow(/does not tell how.*gpu_streams_export.*option axes/);
    expect(portsOf(inputs, { axes: [[null, 'm'], ['m']] })).toHaveLength(2);
  });
});

describe('the order of an input in memory', () => {
  const free = (symbol, stride?) => ({ symbol, min: 2, stride });
  const orderOf = (axes, options?) => portsOf([axes], options)[0].memoryOrder;

  test('is refused where it depends on free sizes, unless the user says that it is row-major', () => {
    const [last, first] = [
      [free('s1'), { size: 3, stride: 1 }, free('s2'), free('s3', 3)],
      [free('s1'), { size: 3 }, free('s2'), free('s3', 1)],
    ];
    expect(() => orderOf(last, { contiguous: true })).toThrow(/in which order.*shows$/);
    expect(() => orderOf(first)).toThrow(/in which order.*contiguous: true/);
    expect(orderOf(first, { contiguous: true })).toBeUndefined();
  });

  test('is found for channels_last, and is none for row-major', () => {
    const fixed = (size, stride) => ({ size, stride });
    expect(orderOf([free('s1', 60), fixed(3, 1), fixed(4, 15), fixed(5, 3)])).toEqual([1, 3, 2, 0]);
    expect(orderOf([free('s1'), free('s2', 3), fixed(3, 1)])).toBeUndefined();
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
