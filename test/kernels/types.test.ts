import { testTypes } from '../support/types.ts';

testTypes('a launch with wrong arguments does not compile', new URL('types', import.meta.url));
