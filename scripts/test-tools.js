// Installs what the tests use besides the library. A test skips without its tool, which CI must not allow.
import { provideConda } from './lib/conda.js';
import { provide, TEST_TOOLS } from './lib/system.js';

const optional = !process.env.CI;

provide(TEST_TOOLS, { optional });
provideConda({ optional });
