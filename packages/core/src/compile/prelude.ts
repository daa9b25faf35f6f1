const workItem = (name: string, along: (axis: string) => string, beyond: number) =>
  `inline size_t ${name}(uint d) { return d == 0 ? ${along('x')} : d == 1 ? ${along('y')} : d == 2 ? ${along('z')} : ${beyond}; }`;

const atomic = (name: string, cuda: string) =>
  `template <class T, class U> T atomic_${name}(volatile T* p, U v) { return ${cuda}((T*)p, (T)v); }`;

const reinterpret = (type: string) =>
  `template <class T> ${type} as_${type}(T x) { static_assert(sizeof x == sizeof(${type}), "sizes differ"); ${type} y; memcpy(&y, &x, sizeof y); return y; }`;

const convert = (type: string) => `template <class T> ${type} convert_${type}(T x) { return (${type})x; }`;

const SCALARS = ['char', 'uchar', 'short', 'ushort', 'int', 'uint', 'long', 'ulong', 'float', 'double'];

/** What OpenCL C has built in and CUDA C++ lacks. Templates, so that a program may define the same names. */
export const PRELUDE = `
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#define restrict __restrict__
#define reqd_work_group_size(x, y, z)
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#define FLT_MAX 3.402823466e+38f
#define MAXFLOAT FLT_MAX
#define FLT_MIN 1.175494351e-38f
#define FLT_EPSILON 1.192092896e-7f
#define UCHAR_MAX 255
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295u
#define LONG_MAX 9223372036854775807l
#define ULONG_MAX 18446744073709551615ul
#define M_PI 3.141592653589793
#define M_PI_F 3.14159265f
#define M_E_F 2.71828183f
#define M_LN2_F 0.69314718f
#define native_exp __expf
#define native_log __logf
#define native_log2 __log2f
#define native_sin __sinf
#define native_cos __cosf
#define native_sqrt sqrtf
#define native_rsqrt rsqrtf
#define native_divide __fdividef
${workItem('get_local_id', (axis) => `threadIdx.${axis}`, 0)}
${workItem('get_group_id', (axis) => `blockIdx.${axis}`, 0)}
${workItem('get_local_size', (axis) => `blockDim.${axis}`, 1)}
${workItem('get_num_groups', (axis) => `gridDim.${axis}`, 1)}
inline size_t get_global_id(uint d) { return get_group_id(d) * get_local_size(d) + get_local_id(d); }
inline size_t get_global_size(uint d) { return get_num_groups(d) * get_local_size(d); }
inline size_t get_global_offset(uint) { return 0; }
inline uint get_work_dim() { return 3; }
inline void barrier(int) { __syncthreads(); }
inline void mem_fence(int) { __threadfence(); }
${atomic('add', 'atomicAdd')}
${atomic('sub', 'atomicSub')}
${atomic('min', 'atomicMin')}
${atomic('max', 'atomicMax')}
${atomic('and', 'atomicAnd')}
${atomic('or', 'atomicOr')}
${atomic('xor', 'atomicXor')}
${atomic('xchg', 'atomicExch')}
template <class T> T atomic_inc(volatile T* p) { return atomic_add(p, 1); }
template <class T> T atomic_dec(volatile T* p) { return atomic_sub(p, 1); }
template <class T, class U, class V> T atomic_cmpxchg(volatile T* p, U old, V v) { return atomicCAS((T*)p, (T)old, (T)v); }
template <class T, class U, class V> T clamp(T x, U low, V high) { return min(max(x, (T)low), (T)high); }
template <class T, class U> T mix(T a, T b, U t) { return a + (b - a) * t; }
template <class T> T mad(T a, T b, T c) { return a * b + c; }
template <class T> T sign(T x) { return (x > 0) - (x < 0); }
template <class T, class U> T select(T a, T b, U c) { return c ? b : a; }
template <class T> T popcount(T x) { return __popcll((ulong)x << (64 - 8 * sizeof x)); }
template <class T> T clz(T x) { return x ? __clzll((ulong)x << (64 - 8 * sizeof x)) : 8 * sizeof x; }
inline uint rotate(uint x, uint n) { return __funnelshift_l(x, x, n); }
inline uint mul_hi(uint a, uint b) { return __umulhi(a, b); }
${SCALARS.map(reinterpret).join('\n')}
${SCALARS.map(convert).join('\n')}
#line 1 "source"
`;
