// Sets up what `gpu-streams scan` needs, then becomes that command.
import { DEVICE, provide } from './lib/system.js';
import { build } from './lib/workspace.js';

build('packages/cli');
provide([DEVICE]);

// npm runs scripts in the checkout, but the user's paths start from where they ran npm.
process.chdir(process.env.INIT_CWD ?? '.');
process.argv.splice(2, 0, 'scan');
await import(new URL('../packages/cli/bin.js', import.meta.url).href);
