// Makes the package onnxruntime-node look as if it were not installed.
import Module from 'node:module';

const resolve = Module._resolveFilename;
Module._resolveFilename = (request, ...rest) =>
  resolve.call(Module, request.replace(/^onnxruntime-node/, 'not-installed'), ...rest);
