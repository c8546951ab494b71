// The generated files of one kernel, which the fixed ones in assembly/fused/ import.

import { SourceWriter } from '../../source-writer.js';
import { type Design, HANDS, hasPlainSweep, tileLayoutOf } from '../kernel.js';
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

function packersSource(design: Design): string {
  const parameters = 'to: usize, side: Side, lane: usize, lanes: usize, step: usize, depth: usize, scratch: usize';
  const out = new SourceWriter().line('import { Side, Type } from "./layout";\nimport { packPanel } from "./pack";');
  for (const hand of HANDS) {
    for (const type of packableTypes(design, hand)) {
      out.line().block(`export function ${packerName(hand, type)}(${parameters}): void`, () => {
        out.line(`packPanel(${hand === 'right'}, Type.${type}, to, side, lane, lanes, step, depth, scratch);`);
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
