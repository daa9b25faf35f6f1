// Prints the sum of the column x of the files that its arguments name. It closes nothing.

import { DataLoader, openTable } from 'gpu-streams/data';

let total = 0n;
for await (const batch of new DataLoader(await openTable(process.argv.slice(2)), { batchSize: 500 }))
  for (const value of batch.data.x) total += value;
console.log(`${total}`);
