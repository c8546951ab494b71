// Picks the functions that a shader calls out of the fixed WGSL, so that its source holds nothing else.

import blocks from '../shaders/blocks.wgsl.js';
import elements from '../shaders/elements.wgsl.js';
import nibbles from '../shaders/nibbles.wgsl.js';
import ops from '../shaders/ops.wgsl.js';

const FUNCTION_WITH_COMMENT = /^(?:\/\/.*\n)*fn (\w+)\([\s\S]*?^\}$/gm;

const FUNCTIONS = new Map(
  Array.from([ops, blocks, nibbles, elements].join('\n').matchAll(FUNCTION_WITH_COMMENT), ([text, name]) => [
    name,
    text,
  ]),
);

/** The source, then every fixed function that it needs. */
export function withLibrary(source: string): string {
  const parts = new Set([source.trimEnd()]);
  for (const part of parts) {
    for (const [, name] of part.matchAll(/\b(\w+)\(/g)) {
      const text = FUNCTIONS.get(name);
      if (text) parts.add(text);
    }
  }
  return `${[...parts].join('\n\n')}\n`;
}
