// A hand-written k loop: the constants and loaders that it may use, and the call to it.

import { range } from '../../integers.js';
import { isBlock } from '../../tensor/element-type.js';
import { plus, vectorOf } from '../generate/elements.js';
import { along, writeSide } from '../generate/sides.js';
import { type KLoopMaker, writeMultiply } from '../generate/spec.js';

export const writtenLoop: KLoopMaker = (kernel) => {
  const { rows, cols } = kernel.design;
  const [height, width] = [kernel.tile.mr / rows, kernel.tile.nr / cols];
  const runLength = cols % 4 === 0 ? 4 : 1;
  const runsPerRow = cols / runLength;
  const runs = rows * runsPerRow;
  const [y, x] = [`local / ${width}u`, `local % ${width}u`];
  return {
    invocations: height * width,
    runs,
    runLength,
    place: [`${y} * ${rows}u + i / ${runsPerRow}u`, `${x} * ${cols}u + i % ${runsPerRow}u * ${runLength}u`],
    overhangs: false,
    write(out, sides) {
      const blocks = isBlock(kernel.types.b);
      writeSide(out, kernel, 'a', along('steps', sides.a));
      writeSide(out, kernel, 'b', along(blocks ? 'steps' : 'lanes', sides.b));
      out.line(`const ROWS = ${rows}u;\nconst COLS = ${cols}u;`);
      out.line(`const WORKGROUP_ROWS = ${height}u;\nconst WORKGROUP_COLS = ${width}u;`);
      out.line('alias Block = array<array<Acc, COLS>, ROWS>;').line();
      const define = (head: string, value: string) =>
        out.block(`fn ${head}`, () => out.line(`return ${value};`)).line();
      define('load_a(row: u32, p: u32) -> Acc', 'a_run(row, p / 4u * 4u)[p % 4u]');
      define('load_a4(row: u32, p: u32) -> vec4<Acc>', 'a_run(row, p / 4u * 4u)');
      const alongRow = 'b_run(col / 4u * 4u, p)';
      const gathered = vectorOf((_, i) => `load_b(p, ${plus('col / 4u * 4u', i)})`);
      define('load_b(p: u32, col: u32) -> Acc', blocks ? 'b_run(col, p / 4u * 4u)[p % 4u]' : `${alongRow}[col % 4u]`);
      define('load_b4(p: u32, col: u32) -> vec4<Acc>', blocks ? gathered : alongRow);
      writeMultiply(out, () => {
        out.line(`let block: Block = k_loop(origin, vec2(${y}, ${x}), end);`);
        const cell = (index: number) => `block[${Math.floor(index / cols)}][${index % cols}]`;
        const sums = range(runs).map((run) => (runLength === 4 ? vectorOf((_, i) => cell(run * 4 + i)) : cell(run)));
        out.line(`return Sums(\n  ${sums.join(',\n  ')},\n);`);
      });
    },
  };
};
