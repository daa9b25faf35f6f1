import { dtypes } from 'gpu-streams';
import { describe, expect, test } from 'vitest';
import { compileConvert } from '../../../packages/cli/dist/commands/infer/convert.js';
import { devices, openForTest } from '../../support/devices.ts';

// The values of f16 and bf16 are given as their bits.
const CASES = [
  ['u8', 'f16', [0, 1, 255], [0, 0x3c00, 0x5bf8], []],
  ['f32', 'f16', [1 + 2 ** -11, 65519, -Infinity], [0x3c00, 0x7bff, 0xfc00], [65520]],
  ['f32', 'bf16', [1 + 2 ** -8, 1 + 3 * 2 ** -8, Number.NaN], [0x3f80, 0x3f82, 0x7fc0], [3.4e38]],
  ['f16', 'f64', [0x3c01, 0xfc00], [1 + 2 ** -10, -Infinity], []],
  ['bf16', 'i8', [0xc300, 0x4000], [-128, 2], [0x4300]],
  ['f64', 'f32', [0.1, Number.NaN], [Math.fround(0.1), Number.NaN], [1e39]],
  ['f32', 'i32', [-(2 ** 31), 7], [-(2 ** 31), 7], [2 ** 31, 0.5, Number.NaN]],
  ['i64', 'i32', [-5n, 2n ** 31n - 1n], [-5, 2 ** 31 - 1], [2n ** 31n, 2n ** 32n]],
  ['i32', 'u64', [2 ** 31 - 1], [2n ** 31n - 1n], [-1]],
  ['u64', 'i64', [2n ** 63n - 1n], [2n ** 63n - 1n], [2n ** 63n]],
];

describe.for(devices)('on $id', (info) => {
  test.for(CASES)(
    '%s to %s is exact or rounded, and tells what does not fit',
    async ([from, to, ...values]) => {
      const [given, expected, misfits] = values;
      const device = await openForTest(info);
      const stream = device.defaultStream;
      const convert = await compileConvert(device, from, to);
      const attempt = async (list) => {
        const target = device.alloc(to, list.length);
        const fits = await convert(
          stream,
          target,
          stream.upload(dtypes[from].Array.from(list), { dtype: from }),
        );
        return fits && [...(await stream.read(target))];
      };
      expect(await attempt(given)).toEqual(expected);
      for (const misfit of misfits) expect(await attempt([misfit]), String(misfit)).toBe(false);
    },
  );
});
