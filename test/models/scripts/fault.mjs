// Gives the model `mixed` an id that is outside its table.
import { openDevice } from 'gpu-streams';
import { loadModel } from 'gpu-streams/models';

const device = await openDevice();
const model = await loadModel(device, process.argv[2]);
const stream = device.defaultStream;
const inputs = [device.alloc('f32', [2, 4]), device.alloc('i64', [2, 3]), device.alloc('u8', 2)];
for (const input of inputs) stream.fill(input, 0);
await model.run(stream, inputs).event;

stream.fill(inputs[1], 10);
// The fault may strike inside the runtime's own calls, which then report it in their words.
await Promise.resolve(model.run(stream, inputs).event).catch(() => {});
console.log((await device.lost).code);
await model.close();
await device.close();
console.log('closed');
