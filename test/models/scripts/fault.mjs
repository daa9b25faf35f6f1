// Loses the device under a model that holds a graph.
import { openDevice } from 'gpu-streams';
import { loadModel } from 'gpu-streams/models';

const device = await openDevice();
const model = await loadModel(device, process.argv[2]);
const stream = device.defaultStream;
const inputs = [device.alloc('f32', [2, 4]), device.alloc('i64', [2, 3]), device.alloc('u8', 2)];
const crash = (await device.compile('__kernel void crash(ulong at) { *(__global int*)at = 1; }')).kernel(
  'crash',
  ['u64'],
);
for (let count = 0; count < 3; count++) await model.run(stream, inputs).event;

stream.launch(crash, { threads: 1 }, [8n]);
const outcome = await Promise.resolve(model.run(stream, inputs).event).catch((error) => error);
console.log(outcome instanceof Error, (await device.lost).code);
await model.close();
await device.close();
console.log('closed');
