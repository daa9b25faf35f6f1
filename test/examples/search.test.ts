import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runScript } from '../support/child.ts';
import { scratchFolder } from '../support/scratch.ts';
import { withTaskModels } from '../tasks/support.ts';

await withTaskModels('the search example', ['minilm'], ({ info, onCuda }) => {
  test('finds the paragraph that answers a question with none of its words', async () => {
    const file = join(scratchFolder(), 'notes.txt');
    const paragraphs = [
      'Trains leave hourly.',
      'Knead the dough, then bake it.',
      'Cats sleep a lot.',
      'Taxes are due in April.',
    ];
    writeFileSync(file, `\ufeff${paragraphs.join('\r\n\r\n')}\r\n`);
    const result = await runScript(new URL('../../examples/dist/search.js', import.meta.url), {
      device: info.id,
      args: [file, 'How is bread made?'],
      env: { CPU: onCuda ? undefined : '1', NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS },
    });
    expect(result).toMatchObject({
      status: 0,
      stderr: '',
      stdout: expect.stringMatching(/^0\.\d\d {2}Knead the dough, then bake it\.\n/),
    });
  });
});
