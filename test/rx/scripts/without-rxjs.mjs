import { register } from 'node:module';

register('./hide-rxjs.mjs', import.meta.url);

const { openDevice } = await import('gpu-streams');
const device = await openDevice();
const buffer = device.alloc('u8', 1);
const results = device.createPool().map([7], (value, stream) => {
  stream.fill(buffer, value);
  return stream.read(buffer);
});
for await (const [value] of results) console.log(value);
await import('gpu-streams/rx').catch((error) => console.log(error.message));
