import { openDevice } from 'gpu-streams';
import { DataLoader, openDataset } from 'gpu-streams/data';
const device = await openDevice();
const ds = await openDataset({x:{data:new Uint8Array(128*200000), shape:[200000,128]}});
const l = new DataLoader(ds,{device,batchSize:128,shuffle:true});
while (l.stats().route!='in-place') for await (const b of l); 
for (let i=0;i<100;i++){ if(i%20==0) console.log('EPOCH',i); for await (const b of l) b.data.x.byteLength; }
