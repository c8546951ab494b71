// Generates the functions that pass a call on to the file of a block type. assembly/fused/codes.ts lists them.

import { SourceWriter } from '../../source-writer.js';
import { type BlockType, isBlock } from '../../tensor/element-type.js';
import { type Design, HANDS } from '../kernel.js';
import { packableTypes } from '../packers.js';
import { WEIGHTS } from '../quantizing.js';

export function formatsSource(design: Design): string {
  const types = [...new Set(HANDS.flatMap((hand) => packableTypes(design, hand)))].filter(isBlock);
  const out = new SourceWriter();
  for (const type of types) out.line(`import * as ${type} from "./${type}";`);
  /** One expression each, which the optimizer folds. */
  const define = (head: string, otherwise: string, valueFor: (type: BlockType) => unknown) => {
    const cases = types.filter(valueFor).map((type) => `type == Type.${type} ? ${valueFor(type)} : `);
    out.line(`@inline export function ${head} { return ${cases.join('')}${otherwise}; }`);
  };
  const zeros = 'i32x4.splat(0)';
  out.line('import { Type } from "./layout";\n');
  define('scalesOf(type: usize): usize', '0', (type) => WEIGHTS[type].scales);
  define('offsetOf(type: usize): usize', '0', (type) => WEIGHTS[type].offset);
  define('codesOf(type: usize, block: usize, part: usize): v128', zeros, (type) => `${type}.codesOf(block, part)`);
  define('scaleOf(type: usize, block: usize, index: usize): v128', zeros, (type) => `${type}.scaleOf(block, index)`);
  define(
    'factorsOf(type: usize, block: usize, run: usize): u32',
    '0',
    (type) => WEIGHTS[type].factors && `${type}.factorsOf(block, run)`,
  );
  define(
    'stepOf(type: usize, scale: v128, factors: v128, half: usize): v128',
    zeros,
    (type) => `${type}.stepOf(scale, factors, half)`,
  );
  define(
    'minimumOf(type: usize, scale: v128, factors: v128): v128',
    zeros,
    (type) => !WEIGHTS[type].offset && `${type}.minimumOf(scale, factors)`,
  );
  return out.toString();
}
