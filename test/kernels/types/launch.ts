// Never run: types.test.ts passes it to the compiler.
import type { DeviceBuffer, Kernel, Program, SharedBuffer, Stream } from 'gpu-streams';
import { expectTypeOf } from 'vitest';

declare const program: Program;
declare const stream: Stream;
declare const floats: DeviceBuffer<'f32'>;
declare const words: DeviceBuffer<'u32'>;
declare const shared: SharedBuffer<'f32'>;
declare const anyBuffer: DeviceBuffer;
declare const numbers: number[];
const size = { threads: 1 };

const axpy = program.kernel('axpy', ['f32*', 'const f32*', 'f32', 'u64']);
expectTypeOf(axpy).toEqualTypeOf<Kernel<readonly ['f32*', 'const f32*', 'f32', 'u64']>>();
stream.launch(axpy, size, [floats, shared, 2, 3n]);
stream.launch(axpy, size, [anyBuffer, null, 2, 3]);
// @ts-expect-error A buffer of another dtype.
stream.launch(axpy, size, [words, floats, 2, 3]);
// @ts-expect-error The same, for a const pointer.
stream.launch(axpy, size, [floats, words, 2, 3]);
// @ts-expect-error A number for a pointer.
stream.launch(axpy, size, [1, floats, 2, 3]);
// @ts-expect-error A buffer for a scalar.
stream.launch(axpy, size, [floats, floats, floats, 3]);
// @ts-expect-error A bigint for a float.
stream.launch(axpy, size, [floats, floats, 2n, 3]);
// @ts-expect-error Null for a scalar.
stream.launch(axpy, size, [floats, floats, null, 3]);
// @ts-expect-error Undefined for a pointer.
stream.launch(axpy, size, [floats, undefined, 2, 3]);
// @ts-expect-error Too few.
stream.launch(axpy, size, [floats, floats, 2]);
// @ts-expect-error Too many.
stream.launch(axpy, size, [floats, floats, 2, 3, 4]);

const mixed = program.kernel('mixed', ['local', 'f32x3', 'bytes', 'const void*']);
const struct = new Uint8Array(8);
stream.launch(mixed, size, [64, [1, 2, 3], struct, words]);
stream.launch(mixed, size, [64, Float32Array.of(1, 2, 3), new DataView(struct.buffer), null]);
stream.launch(mixed, size, [64, numbers, struct, anyBuffer]);
// @ts-expect-error A buffer for __local memory.
stream.launch(mixed, size, [floats, [1, 2, 3], struct, words]);
// @ts-expect-error Too few lanes.
stream.launch(mixed, size, [64, [1, 2], struct, words]);
// @ts-expect-error Lanes of another type.
stream.launch(mixed, size, [64, Int32Array.of(1, 2, 3), struct, words]);
// @ts-expect-error A scalar for a vector.
stream.launch(mixed, size, [64, 1, struct, words]);
// @ts-expect-error A plain array for a struct.
stream.launch(mixed, size, [64, [1, 2, 3], [0, 0], words]);
// @ts-expect-error Host memory for a pointer.
stream.launch(mixed, size, [64, [1, 2, 3], struct, struct]);

// @ts-expect-error No such entry.
program.kernel('k', ['float*']);
// @ts-expect-error No such width.
program.kernel('k', ['f32x5']);

// An inferred signature is known only at run time, so any argument that some kernel takes passes.
const inferred = program.kernel('k');
expectTypeOf(inferred).toEqualTypeOf<Kernel>();
stream.launch(inferred, { threads: 3, exact: true }, [floats, null, 1, 2n, [1, 2], numbers, struct]);
// @ts-expect-error No kernel takes a string.
stream.launch(inferred, size, ['1']);

stream.launch(inferred, { grid: 8, block: 32, cluster: [2, 1], cooperative: true }, []);
// @ts-expect-error A grid needs a block.
stream.launch(inferred, { grid: 8 }, []);

expectTypeOf(stream.upload(Float32Array.of(1), { shape: [1, 1] })).toEqualTypeOf<DeviceBuffer<'f32'>>();
expectTypeOf(stream.upload(Uint16Array.of(1))).toEqualTypeOf<DeviceBuffer<'u16'>>();
expectTypeOf(stream.upload(Buffer.alloc(1))).toEqualTypeOf<DeviceBuffer<'u8'>>();
expectTypeOf(stream.upload(Uint16Array.of(1), { dtype: 'bf16' })).toEqualTypeOf<DeviceBuffer<'bf16'>>();
// @ts-expect-error An array of another dtype.
stream.upload(Float32Array.of(1), { dtype: 'u32' });
expectTypeOf(floats.view('u32')).toEqualTypeOf<DeviceBuffer<'u32'>>();
expectTypeOf(shared.view('u8')).toEqualTypeOf<SharedBuffer<'u8'>>();
expectTypeOf(program.global('table', 'f32')).toEqualTypeOf<DeviceBuffer<'f32'>>();
// @ts-expect-error Buffers of two dtypes.
stream.copy2D(floats, words, { width: 1, height: 1 });
