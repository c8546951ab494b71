// The register-tiled k loop: each invocation loads its own runs straight from storage.

import { plus } from '../generate/elements.js';
import { loaderOf, SIDES, writeSide } from '../generate/sides.js';
import { type KLoopMaker, writeMultiply } from '../generate/spec.js';
import { invocationGrid } from './register-tile.js';

export const registerLoop: KLoopMaker = (kernel) => {
  const { registers, shape, across, position } = invocationGrid(kernel);
  return {
    ...shape,
    write(out, sides) {
      for (const side of SIDES) writeSide(out, kernel, side, sides[side]);
      writeMultiply(out, () => {
        out.line(position).line('let a_lane = origin.x + a_group * 4u;\nlet b_lane = origin.y + b_group * 4u;');
        registers.declare(out);
        out.block('for (var p = first; p < end; p += 4u)', () => {
          registers.writeSteps(out, 4, { a: sides.a.axis, b: sides.b.axis }, (side, group, index) => {
            const [lane, step] = sides[side].axis === 'lanes' ? [0, index] : [index, 0];
            return `${loaderOf(side)}(${plus(`${side}_lane`, group * across[side] * 4 + lane)}, ${plus('p', step)})`;
          });
        });
        out.line(`return Sums(${registers.names.join(', ')});`);
      });
    },
  };
};
