// The conditions that fast paths test for, each beside one that such a path may forget: dense operands with a single
// strided one, and special scalars with several blocks.

import { type Level, merge, product, specialLevels } from '../../cases/levels.js';
import { type CaseSpace, pastBlocks } from '../../cases/space.js';
import type { SharedCheck } from './check.js';

/** The scalars under which the epilogue changes least, such as alpha = 1 and beta = 0, as far as the manifest allows. */
export function plainScalars({ formula, numbers }: CaseSpace): Level {
  const wanted = formula.steps.flatMap((step) => {
    if (step.op === 'add-unicast') return [[`x.${step.scale}`, '0']];
    return step.op === 'scalar-mul' ? [[`x.${step.x}`, '1']] : [];
  });
  const isWanted = (level: Level) => wanted.some(([key, value]) => level[key] === value);
  return merge(...numbers.epilogue.map((factor) => factor.find(isWanted) ?? {}));
}

function levels(space: CaseSpace): Level[] {
  const { kernel, sizer, layouts, numbers, quick } = space;
  // A fused kernel's layouts are the library's business, and its own suites cross them.
  if (quick || kernel.abi === 'fused') return [];
  // Lines of 16 or 64 elements are dense under any usual alignment.
  const dense = [
    { m: 3, n: 16, k: 16 },
    { m: 16, n: 16, k: 16 },
    { m: 1, n: 64, k: 64 },
    { m: 5, n: 1, k: 64 },
  ].map((shape) => sizer.at({ ...shape, batch: 2 }));
  const padded = specialLevels(layouts).filter((level) =>
    Object.values(level).some((one) => one === 'padded' || one === 'least'),
  );
  const scalarPairs = numbers.epilogue.flatMap((factor, index) =>
    product(factor.slice(1), specialLevels(numbers.epilogue.slice(index + 1))),
  );
  const plain = plainScalars(space);
  return [
    ...product(dense, [{}, ...padded]),
    ...product([plain], dense),
    ...product([plain, ...scalarPairs], pastBlocks(space)),
  ];
}

export const fastPaths: SharedCheck = { suite: 'fast-paths', levels };
