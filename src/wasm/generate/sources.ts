// The generated files of one kernel, which the fixed ones in assembly/fused/ import.

import { SourceWriter } from '../../source-writer.js';
import { type ElementType, isBlock } from '../../tensor/element-type.js';
import { type Design, HANDS, type Hand, hasPlainSweep, panelOf, tileLayoutOf } from '../kernel.js';
import { packableTypes, packerName } from '../packers.js';
import { finishSource } from './finish.js';
import { formatsSource } from './formats.js';
import { layoutSource } from './layout.js';

/** The driver calls every form of k loop in one way. */
function tileSource(design: Design, loopPath: string): string {
  const panels = tileLayoutOf(design).transposed ? 'right, left' : 'left, right';
  const args = design.form === 'packed' ? `<i32>k, ${panels}` : 'k, left, leftStride, right, rightStride';
  const sweeps = hasPlainSweep(design);
  return `import { kLoop${sweeps ? ', plainSweep' : ''} } from ${JSON.stringify(loopPath)};
import { Tile } from "./layout";

@inline export function multiply(
  k: usize, left: usize, leftStride: usize, right: usize, rightStride: usize, tile: Tile,
): void {
  kLoop(${args}, changetype<usize>(tile));
}

@inline export function sweepPlainTiles(
  k: usize, left: usize, leftStride: usize, right: usize, rightStride: usize, rightBytes: usize,
  tile: Tile, col: usize, tiles: usize,
): void {
  ${sweeps ? 'plainSweep(k, left, leftStride, right, rightStride, rightBytes, tile, col, tiles);' : ''}
}
`;
}

/** The compiler would inline every routine before it dropped all but one, so the choice is made here. */
function routineFor(design: Design, hand: Hand, type: ElementType): string {
  if (design.form === 'quantizing') return hand === 'right' ? 'packCodes' : 'pack.quantizeLanes';
  if (panelOf(design, hand).interleaved) return isBlock(type) ? 'pack.interleaveBlocks' : 'pack.interleave';
  return isBlock(type) ? 'pack.copyBlockLanes' : 'pack.copyLanes';
}

function packersSource(design: Design): string {
  const parameters = 'to: usize, side: Side, lane: usize, lanes: usize, step: usize, depth: usize, scratch: usize';
  const out = new SourceWriter().line('import { Side, Type } from "./layout";\nimport * as pack from "./pack";');
  out.line('import { packCodes } from "./pack-codes";');
  for (const hand of HANDS) {
    for (const type of packableTypes(design, hand)) {
      out.line().block(`export function ${packerName(hand, type)}(${parameters}): void`, () => {
        const panel = `${hand === 'right'}, Type.${type}, to, side`;
        out.line(`const from = pack.startPanel(${panel}, lane, lanes, step, depth);`);
        out.line(`${routineFor(design, hand, type)}(${panel}, from, lanes, depth, scratch);`);
      });
    }
  }
  return out.toString();
}

/** By file name. `loopPath` is what they import the k loop from. */
export function generatedSources(design: Design, loopPath: string): Record<string, string> {
  return {
    'finish.ts': finishSource(design),
    'formats.ts': formatsSource(design),
    'layout.ts': layoutSource(design),
    'loops.ts': `export ${design.form === 'packed' ? '{ kLoop }' : '*'} from ${JSON.stringify(loopPath)};\n`,
    'packers.ts': packersSource(design),
    'tile.ts': tileSource(design, loopPath),
  };
}
