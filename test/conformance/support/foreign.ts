// "Another library" for the interop tests: the real driver, called through koffi behind one small interface.
import koffi from 'koffi';

/** Declares functions by their C prototypes. Those that return a status throw unless it is zero. */
function bind(file, prototypes) {
  const library = koffi.load(file);
  return Object.fromEntries(
    prototypes.map((prototype) => {
      const native = library.func(prototype);
      const call = (...args) => {
        const result = native(...args);
        if (prototype.startsWith('int ') && result !== 0) throw new Error(`${prototype} gave ${result}`);
        return result;
      };
      return [native.info.name, call];
    }),
  );
}

/** Gives `call` one cell to fill, and returns what it put there. */
function output(TypedArray, call) {
  const cell = new TypedArray(1);
  call(cell);
  return cell[0];
}

function cuda(context) {
  const api = bind('libcuda.so.1', [
    'int cuCtxGetCurrent(void *context)',
    'int cuCtxSetCurrent(void *context)',
    'int cuDevicePrimaryCtxRetain(void *context, int device)',
    'int cuDevicePrimaryCtxRelease_v2(int device)',
    'int cuStreamCreateWithPriority(void *stream, uint flags, int priority)',
    'int cuStreamDestroy_v2(void *stream)',
    'int cuStreamSynchronize(void *stream)',
    'int cuStreamGetFlags(void *stream, void *flags)',
    'int cuStreamGetPriority(void *stream, void *priority)',
    'int cuEventCreate(void *event, uint flags)',
    'int cuEventRecord(void *event, void *stream)',
    'int cuEventSynchronize(void *event)',
    'int cuEventDestroy_v2(void *event)',
    'int cuMemAlloc_v2(void *pointer, size_t bytes)',
    'int cuMemFree_v2(uint64_t pointer)',
    'int cuMemsetD32Async(uint64_t pointer, uint value, size_t count, void *stream)',
  ]);
  const inContext =
    (call) =>
    (...args) => {
      api.cuCtxSetCurrent(context);
      return call(...args);
    };
  return {
    createStream: inContext(({ flags = 1, priority = 0 } = {}) =>
      output(BigUint64Array, (cell) => api.cuStreamCreateWithPriority(cell, flags, priority)),
    ),
    destroyStream: inContext(api.cuStreamDestroy_v2),
    finish: inContext(api.cuStreamSynchronize),
    record: inContext((stream) => {
      const event = output(BigUint64Array, (cell) => api.cuEventCreate(cell, 0));
      api.cuEventRecord(event, stream);
      return event;
    }),
    waitForEvent: inContext(api.cuEventSynchronize),
    destroyEvent: inContext(api.cuEventDestroy_v2),
    alloc: inContext((bytes) => output(BigUint64Array, (cell) => api.cuMemAlloc_v2(cell, bytes))),
    free: inContext(api.cuMemFree_v2),
    fill: inContext((stream, pointer, value, count) => api.cuMemsetD32Async(pointer, value, count, stream)),

    streamFlags: inContext((stream) => output(Uint32Array, (cell) => api.cuStreamGetFlags(stream, cell))),
    streamPriority: inContext((stream) =>
      output(Int32Array, (cell) => api.cuStreamGetPriority(stream, cell)),
    ),
    currentContext: () => output(BigUint64Array, api.cuCtxGetCurrent),
    leaveContext: () => api.cuCtxSetCurrent(null),
    primaryContext(ordinal) {
      const primary = output(BigUint64Array, (cell) => api.cuDevicePrimaryCtxRetain(cell, ordinal));
      api.cuDevicePrimaryCtxRelease_v2(ordinal);
      return primary;
    },
  };
}

const CL_CONTEXT_DEVICES = 0x1081;
const CL_QUEUE_REFERENCE_COUNT = 0x1092;
const CL_EVENT_REFERENCE_COUNT = 0x11d2;
const CL_MEM_READ_WRITE = 1;

function opencl(context) {
  const info = 'uint name, size_t size, void *value, void *sizeOut';
  const events = 'uint waitCount, void *waitList, void *event';
  const api = bind('libOpenCL.so.1', [
    `int clGetContextInfo(void *context, ${info})`,
    `int clGetCommandQueueInfo(void *queue, ${info})`,
    `int clGetEventInfo(void *event, ${info})`,
    'void *clCreateCommandQueueWithProperties(void *context, void *device, void *properties, void *status)',
    'int clRetainCommandQueue(void *queue)',
    'int clReleaseCommandQueue(void *queue)',
    'int clFlush(void *queue)',
    'int clFinish(void *queue)',
    `int clEnqueueMarkerWithWaitList(void *queue, ${events})`,
    'void *clCreateUserEvent(void *context, void *status)',
    'int clSetUserEventStatus(void *event, int status)',
    'int clWaitForEvents(uint count, void *events)',
    'int clRetainEvent(void *event)',
    'int clReleaseEvent(void *event)',
    'void *clSVMAlloc(void *context, uint64_t flags, size_t bytes, uint alignment)',
    'void clSVMFree(void *context, void *pointer)',
    `int clEnqueueSVMMemFill(void *queue, void *pointer, void *pattern, size_t width, size_t bytes, ${events})`,
  ]);
  const device = output(BigUint64Array, (cell) =>
    api.clGetContextInfo(context, CL_CONTEXT_DEVICES, 8, cell, null),
  );
  return {
    createStream: () => api.clCreateCommandQueueWithProperties(context, device, null, null),
    destroyStream: api.clReleaseCommandQueue,
    finish: api.clFinish,
    record(queue) {
      const event = output(BigUint64Array, (cell) => api.clEnqueueMarkerWithWaitList(queue, 0, null, cell));
      api.clFlush(queue);
      return event;
    },
    recordWithoutFlush: (queue) =>
      output(BigUint64Array, (cell) => api.clEnqueueMarkerWithWaitList(queue, 0, null, cell)),
    waitForEvent: (event) => api.clWaitForEvents(1, BigUint64Array.of(event)),
    destroyEvent: api.clReleaseEvent,
    alloc: (bytes) => api.clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0),
    free: (pointer) => api.clSVMFree(context, pointer),
    fill: (queue, pointer, value, count) =>
      api.clEnqueueSVMMemFill(queue, pointer, Uint32Array.of(value), 4, count * 4, 0, null, null),

    createUserEvent: () => api.clCreateUserEvent(context, null),
    completeUserEvent: (event) => api.clSetUserEventStatus(event, 0),
    retainStream: api.clRetainCommandQueue,
    retainEvent: api.clRetainEvent,
    streamReferences: (queue) =>
      output(Uint32Array, (cell) =>
        api.clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, 4, cell, null),
      ),
    eventReferences: (event) =>
      output(Uint32Array, (cell) => api.clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, 4, cell, null)),
  };
}

/** The driver under `device`, working in that device's context. */
export const foreign = (device) => ({ cuda, opencl })[device.info.backend](device.contextHandle);
