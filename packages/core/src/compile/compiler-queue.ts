import { limitConcurrency } from '#support';

/** Every compile and load passes through this, which leaves threads for transfers when many start at once. */
export const inCompilerQueue = limitConcurrency(4);
