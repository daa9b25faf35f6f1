import { testTypes } from '../support/types.ts';

testTypes('the pool and the operators infer their types', new URL('types', import.meta.url));
