import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Hazards } from '../../packages/core/dist/memory/hazards.js';

const BYTES = 3000;
const LANES = 4;

const access = fc.record({
  lane: fc.nat(LANES - 1),
  start: fc.nat(BYTES - 1),
  length: fc.oneof(
    { weight: 30, arbitrary: fc.integer({ min: 1, max: 4 }) },
    fc.integer({ min: 1, max: BYTES }),
  ),
  writes: fc.boolean(),
  retires: fc.oneof({ weight: 20, arbitrary: fc.constant(0) }, fc.nat(40)),
});

const overlap = (a, b) => a.start < b.end && b.start < a.end;

test('a command waits, at least through others, for each that it conflicts with, and only for those', () => {
  const property = fc.property(fc.noBias(fc.array(access, { maxLength: 900, size: 'max' })), (accesses) => {
    const hazards = new Hazards(BYTES);
    const commands = [];
    const latest = [];
    let retired = 0;
    for (const [sequence, { lane, start, length, writes, retires }] of accesses.entries()) {
      // `after` has, for each lane, the last command that this one is known to come after.
      const after = [...(latest[lane]?.after ?? Array(LANES).fill(-1))];
      after[lane] = sequence;
      const command = {
        lane,
        sequence,
        start,
        end: Math.min(start + length, BYTES),
        writes,
        after,
        retired: false,
      };
      const conflicts = (other) => overlap(command, other) && (writes || other.writes);
      command.dependOn = (other) => {
        if (!conflicts(other)) throw new Error(`${sequence} waits for ${other.sequence} without cause`);
        for (let i = 0; i < LANES; i++) after[i] = Math.max(after[i], other.after[i]);
      };
      const users = hazards.usersOf(start, command.end);
      hazards.access(command, start, command.end, writes);

      const pending = commands.slice(retired);
      const overtaken = pending.find((other) => conflicts(other) && after[other.lane] < other.sequence);
      const isCovered = (other) => users.some((user) => user.after[other.lane] >= other.sequence);
      const unlisted = pending.find((other) => overlap(command, other) && !isCovered(other));
      const listedWrongly = users.find((user) => user.retired || !overlap(command, user));
      expect(overtaken ?? unlisted ?? listedWrongly).toBeUndefined();

      commands.push(command);
      latest[lane] = command;
      for (const end = Math.min(retired + retires, commands.length); retired < end; )
        commands[retired++].retired = true;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
