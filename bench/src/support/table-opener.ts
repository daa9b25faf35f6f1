// Opens a table in a process of its own, as a program's start does, and prints what that cost.

import { ok } from 'node:assert';
import { openTable } from 'gpu-streams/data';
import { longestHold } from '../harness/index.js';
import { MIB } from './data.js';

const [pattern = '', rows, shardRows] = process.argv.slice(2);
const before = process.memoryUsage.rss();
const start = performance.now();
const opening = openTable(pattern);
const hold = await longestHold(() => opening);
const time = (performance.now() - start) / 1000;
const memory = (process.resourceUsage().maxRSS * 1024 - before) / MIB;

await using table = await opening;
const { id } = await table.get(table.length - 1);
ok(table.length === Number(rows) && `${id}` === `${Number(shardRows) - 1}`, 'wrong rows arrived');
console.log(JSON.stringify({ time, memory, hold }));
