// What the tests of graphs share.

import { compile } from '#src/graph/index.js';

/** One round of compiling, running and disposing. */
export async function evaluate(backend, outputs, inputs, options) {
  const compiled = await compile(backend, outputs, options);
  try {
    return await compiled.run(inputs);
  } finally {
    compiled.dispose();
  }
}
