// Installs what the tests use besides the library. A test skips without its tool, which CI must not allow.
import { provide, TEST_TOOLS } from './lib/system.js';

provide(TEST_TOOLS, { optional: !process.env.CI });
