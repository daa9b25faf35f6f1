import { CUDA_GLOBAL_SIZE, guardPtx } from '../partial-blocks.js';

const INTEGERS = ['char', 'uchar', 'short', 'ushort', 'int', 'uint', 'long', 'ulong'];
const FLOATS = ['float', 'double'];
const SCALARS = [...INTEGERS, ...FLOATS];

/** C++ for a scalar type of OpenCL C, whose `char` is signed on every host. */
const cpp = (type: string) => (type === 'char' ? 'signed char' : type);
const unsigned = (type: string) => type.replace(/^u?/, 'u');
const each = <T>(items: readonly T[], code: (item: T) => string) => items.map(code).join('\n');

const workItem = (name: string, variable: string, beyond: number) =>
  `inline size_t ${name}(uint d) { return d == 0 ? ${variable}.x : d == 1 ? ${variable}.y : d == 2 ? ${variable}.z : ${beyond}; }`;

/** Plain structs with OpenCL's size and alignment. They have no operators, so arithmetic does not compile. */
function vectors(type: string): string {
  const numbered = (lanes: number) => Array.from({ length: lanes }, (_, lane) => `s${lane.toString(16)}`);
  return each([[...'xy'], [...'xyz'], [...'xyzw'], numbered(8), numbered(16)], (lanes) => {
    const name = `${type}${lanes.length}`;
    const members = lanes.map((lane) => `${cpp(type)} ${lane}`);
    return `struct alignas(${lanes.length === 3 ? 4 : lanes.length} * sizeof(${type})) ${name} { ${members.join('; ')}; };
inline ${name} make_${name}(${members}) { return {${lanes}}; }`;
  });
}

const conversions = (type: string, T = cpp(type)) => `
template <class S> ${T} as_${type}(S x) { static_assert(sizeof x == sizeof(${T}), "as_${type} needs a value of the same size"); ${T} y; memcpy(&y, &x, sizeof y); return y; }
template <class S> ${T} convert_${type}(S x) { return (${T})x; }`;

/** One overload for each type, as in OpenCL C, since the result depends on the argument's width. */
function integerFunctions(type: string): string {
  const [T, U, bits] = [cpp(type), unsigned(type), `(8 * sizeof(${type}))`];
  const wide = type.startsWith('u') ? 'ulong' : 'long';
  const high = type.endsWith('long')
    ? `__${type === 'ulong' ? 'u' : ''}mul64hi(a, b)`
    : `(${wide})a * b >> ${bits}`;
  return `
inline ${U} abs(${T} x) { return x > 0 ? (${U})x : -(${U})x; }
inline ${T} popcount(${T} x) { return __popcll((${U})x); }
inline ${T} clz(${T} x) { return __clzll((${U})x) - (64 - ${bits}); }
inline ${T} rotate(${T} x, ${T} n) { const uint by = n & (${bits} - 1); return (${U})x << by | (${U})x >> (-by & (${bits} - 1)); }
inline ${T} mul_hi(${T} a, ${T} b) { return ${high}; }
inline int any(${T} x) { return (${U})x >> (${bits} - 1); }
inline int all(${T} x) { return any(x); }`;
}

const floatFunctions = (T: string) => `
inline ${T} sign(${T} x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }
inline ${T} abs(${T} x) { return ::fabs(x); }
${each(['isnan', 'isinf', 'isfinite', 'signbit'], (name) => `inline int ${name}(${T} x) { return ::${name}(x) != 0; }`)}`;

const ATOMICS = {
  add: 'Add',
  sub: 'Sub',
  min: 'Min',
  max: 'Max',
  and: 'And',
  or: 'Or',
  xor: 'Xor',
  xchg: 'Exch',
};

const atomics = (prefix: string) => `
${each(Object.entries(ATOMICS), ([name, cuda]) => `template <class T, class U> T ${prefix}_${name}(volatile T* p, U v) { return atomic${cuda}((T*)p, (T)v); }`)}
template <class T> T ${prefix}_inc(volatile T* p) { return ${prefix}_add(p, 1); }
template <class T> T ${prefix}_dec(volatile T* p) { return ${prefix}_sub(p, 1); }
template <class T, class U, class V> T ${prefix}_cmpxchg(volatile T* p, U old, V v) { return atomicCAS((T*)p, (T)old, (T)v); }`;

const FAST_FORMS = {
  exp: '__expf',
  log: '__logf',
  log2: '__log2f',
  sin: '__sinf',
  cos: '__cosf',
  sqrt: 'sqrtf',
  rsqrt: 'rsqrtf',
};

/** The functions of {@link PRELUDE} whose result tells `char` from `int`. */
export const WIDTH_SENSITIVE = /^(abs|popcount|clz|rotate|mul_hi|any|all|as_\w+)$/;

/**
 * What OpenCL C has built in, where CUDA C++ lacks it or gives the name another meaning. The program goes into
 * `opencl::program`, so its own names hide these, and these hide CUDA's. It is left with both namespaces open.
 */
export const PRELUDE = `
extern __shared__ __align__(128) char opencl_local_bytes[];
namespace opencl {
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef long ptrdiff_t;
typedef long intptr_t;
typedef unsigned long uintptr_t;
${each(SCALARS, vectors)}

// A kernel's __local pointer arrives as an offset into the launch's shared memory.
struct local_pointer {
  ulong offset;
  template <class T> operator T*() const { return (T*)(opencl_local_bytes + offset); }
};

// OpenCL C masks the count of a shift. "a << b" becomes "a << shift() << b", and "a <<= b" "a <<= shift() = b".
struct shift_count { ulong n; };
struct shift { constexpr shift_count operator=(ulong n) const { return {n}; } };
template <class T> struct shifted {
  T x;
  constexpr T operator<<(ulong n) const { return (T)((ulong)x << (n & (8 * sizeof x - 1))); }
  constexpr T operator>>(ulong n) const { return x >> (n & (8 * sizeof x - 1)); }
};
template <class T> constexpr auto operator<<(T x, shift) { return shifted<decltype(+x)>{+x}; }
template <class T> constexpr auto operator>>(T x, shift) { return shifted<decltype(+x)>{+x}; }
template <class T> auto operator<<=(T& x, shift_count count) { auto y = x; x = y = y << shift() << count.n; return y; }
template <class T> auto operator>>=(T& x, shift_count count) { auto y = x; x = y = y >> shift() >> count.n; return y; }

${workItem('get_local_id', 'threadIdx', 0)}
${workItem('get_group_id', 'blockIdx', 0)}
${workItem('get_local_size', 'blockDim', 1)}
${workItem('get_num_groups', 'gridDim', 1)}
inline size_t get_global_id(uint d) { return get_group_id(d) * get_local_size(d) + get_local_id(d); }
inline size_t get_global_size(uint d) { ${CUDA_GLOBAL_SIZE} }
__forceinline__ void leave_if_surplus() { asm volatile("${guardPtx()}"); }
inline size_t get_global_offset(uint) { return 0; }
inline uint get_work_dim() { return 3; }
inline void barrier(int) { __syncthreads(); }
${each(['mem_fence', 'read_mem_fence', 'write_mem_fence'], (name) => `inline void ${name}(int) { __threadfence(); }`)}
${each(['atomic', 'atom'], atomics)}
${each(SCALARS, (type) => conversions(type))}
${each(INTEGERS, integerFunctions)}
inline uint rotate(uint x, int n) { return rotate(x, (uint)n); }
inline uint mul_hi(uint a, int b) { return mul_hi(a, (uint)b); }
${each(FLOATS, floatFunctions)}
${each(['int', 'uint'], (T) => `inline ${T} mul24(${T} a, ${T} b) { return (uint)a * b; }\ninline ${T} mad24(${T} a, ${T} b, ${T} c) { return (uint)a * b + c; }`)}
${each(Object.entries(FAST_FORMS), ([name, cuda]) => `inline float native_${name}(float x) { return ${cuda}(x); }`)}
inline float native_divide(float a, float b) { return __fdividef(a, b); }

// Two arguments of one type give that type, however narrow.
template <class A, class B> using common = decltype(true ? A() : B());
template <class A, class B> common<A, B> min(A a, B b) { return ::min((decltype(a + b))a, (decltype(a + b))b); }
template <class A, class B> common<A, B> max(A a, B b) { return ::max((decltype(a + b))a, (decltype(a + b))b); }
template <class T, class A, class B> auto clamp(T x, A low, B high) { return opencl::min(opencl::max(x, low), high); }
template <class A, class B, class C> common<A, B> select(A a, B b, C c) { return c ? b : a; }
template <class A, class B, class C> auto mix(A a, B b, C t) { const decltype(a + b + t + 0.0f) x = a; return x + (b - x) * t; }
template <class A, class B, class C> auto mad(A a, B b, C c) { const decltype(a + b + c) x = a; return x * b + c; }
template <class... T> int printf(const void* format, T... values) { return ::printf((const char*)format, values...) < 0 ? -1 : 0; }

namespace program {
`;
