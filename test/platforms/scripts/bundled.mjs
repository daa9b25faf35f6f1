// An application that uses each entry of the package. It has no top-level await, so that it can become CommonJS.
import { openDevice } from 'gpu-streams';
import { DataLoader, openDataset } from 'gpu-streams/data';
import { mapIterableGpu } from 'gpu-streams/rx';
import { lastValueFrom } from 'rxjs';

async function main() {
  const device = await openDevice();
  const fillWith = (value, stream) => {
    const buffer = device.alloc('u8', 2);
    stream.fill(buffer, value);
    return stream.read(buffer);
  };
  const values = [...(await lastValueFrom(mapIterableGpu(device.createPool(), [7], fillWith)))];
  const dataset = await openDataset({ x: { path: process.argv[2], dtype: 'u8', window: 1 } });
  for await (const { data } of new DataLoader(dataset, { device, batchSize: 2 })) {
    values.push(...(await device.defaultStream.read(data.x)));
  }
  console.log(values.join());
  await device.close();
}

main();
