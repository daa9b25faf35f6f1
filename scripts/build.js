// Builds everything, and makes sure that there is a device to run it on. Arguments go to cmake-js.
import { DEVICE, provide } from './lib/system.js';
import { build } from './lib/workspace.js';

build('.', process.argv.slice(2));
provide([DEVICE]);
