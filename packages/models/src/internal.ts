// What the package's other parts use besides the public entry.
export { loadFrom } from './load.js';
export { encode as encodeOnnx } from './runtimes/onnx/proto.js';
