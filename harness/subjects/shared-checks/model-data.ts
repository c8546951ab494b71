// Data as models have them, each kind on a few shapes: zero and equal stretches, outliers, results past the output's
// range, NaNs that must stay in their lanes, and the codes of narrow types. The suite `codes` then runs every code.

import { clamp, range, roundUp } from '../../../src/integers.js';
import { Scope } from '../../../src/manifest/expression.js';
import { countOf } from '../../../src/manifest/fields/storage.js';
import { blockLengthOf, isBlock } from '../../../src/tensor/element-type.js';
import { bandsOfCodes, type CodeHolder, codeHolders } from '../../cases/data/code-holders.js';
import { hidesSums, storedFormats } from '../../cases/data/headroom.js';
import { SPOILERS, spoilableSides } from '../../cases/data/nan.js';
import { cover, type Level, levels, product } from '../../cases/levels.js';
import type { CaseSpace } from '../../cases/space.js';
import { sizesOf, variedOf } from '../../model/case.js';
import { hasEffect } from '../../model/effects.js';
import { FORMATS } from '../../reference/formats.js';
import type { SharedCheck } from './check.js';

/** Ragged, whole, and with several blocks along k. */
function shapes({ sizer, quick }: CaseSpace): Level[] {
  const { m, n } = sizer.ragged();
  return quick ? [sizer.ragged()] : [sizer.ragged(), sizer.whole(), { m, n, k: sizer.fit('k', 259) }];
}

/** One row and one column, for which kernels have paths of their own. */
const vectors = ({ sizer, quick }: CaseSpace): Level[] =>
  quick ? [] : [sizer.at({ m: 1, n: 19, k: 67 }), sizer.at({ m: 19, n: 1, k: 67 })];

function patterns(space: CaseSpace): Level[] {
  const { kernel, sizer, formula, numbers, quick, random } = space;
  const sides = ['a', 'b'].map((side) => formula.operands[side].type);
  const hasCodes = formula.storage || sides.some((type) => FORMATS[type].integer);
  // A fused kernel's own code meets the epilogue only in the accumulators that it is given.
  const onto = kernel.abi === 'fused' ? [{ ops: 'load-tile+matmul+store' }] : [{}];
  const families = (...names: string[]) => levels('data', [...names, ...(hasCodes ? ['extremes'] : [])]);
  if (quick) return product(families('runs'), shapes(space));
  const blocks = sizer.at({ m: 19, n: 35, k: 67 });
  const zeros = levels('data', ['runs', 'zero-a', 'zero-b']);
  return [
    ...product(families('runs', 'pruned', 'zero-a', 'zero-b', 'outliers'), [...shapes(space), ...vectors(space)], onto),
    ...product(levels('data', ['runs', 'pruned']), [blocks], levels('draw', range(2)), onto),
    ...(numbers.epilogue.length > 0 ? product(zeros, [sizer.ragged()], cover(numbers.epilogue, random)) : []),
  ];
}

function saturating(space: CaseSpace): Level[] {
  const { kernel, sizer, formula, numbers, quick } = space;
  const acc = FORMATS[formula.acc];
  const sizes = [...shapes(space), ...vectors(space), sizer.at({ m: 13, n: 19, k: 67 })];
  const rows = product([{ data: 'saturating' }], quick ? sizes.slice(-1) : sizes);
  if (kernel.abi === 'fused') {
    if (acc.integer) return product(rows, [{ ops: 'matmul+col-requantize+scalar-add+scalar-max+scalar-min+store:i8' }]);
    const ops = `matmul+store:${formula.acc === 'f64' ? 'f32' : 'f16'}`;
    return kernel.backend === 'wasm' ? product(rows, [{ ops }]) : [];
  }
  if (acc.integer) {
    const biting = numbers.epilogue.flat().some((level) => level.clamp) && !quick ? [{ clamp: 'mixed' }] : [];
    return hasEffect(formula.steps, 'integer-scaling') ? product(rows, [{}, ...biting]) : [];
  }
  // WGSL need not keep an infinity, so there such a store has no right answer.
  const narrows = storedFormats(formula).some(({ greatest }) => greatest < acc.greatest / 2);
  return narrows && kernel.backend === 'wasm' ? rows : [];
}

function spoilt(space: CaseSpace): Level[] {
  const { sizer, formula, layouts, numbers, quick, random } = space;
  const sides = product([{ data: 'spoilt' }], levels('spoil', spoilableSides(formula)));
  const lanes = levels('lanes', ['odd', 'even']);
  if (quick) return product(sides, shapes(space), [{ by: 'ones' }]);
  const spoilers = levels('by', SPOILERS);
  const usual = levels('by', ['ones', 'infinity']);
  const inBatch = sizer.fit('batch', 3) > 1 ? [{ ...sizer.ragged(), batch: sizer.fit('batch', 3) }] : [];
  // A stride of 0 cannot hold lanes that differ.
  const distinct = layouts.map((factor) => factor.filter((level) => !/same-/.test(Object.values(level).join())));
  const varied = cover([sizer.remainders('k'), lanes, spoilers, ...distinct], random);
  const [ragged, ...others] = shapes(space);
  const { m, n } = ragged;
  const kept = numbers.families.filter(({ data }) => data === 'nan');
  return [
    ...product(sides, [ragged], lanes, usual),
    ...product(sides, others, cover([lanes, usual], random)),
    ...product(sides, vectors(space), usual, [{ lanes: 'one' }]),
    ...product(sides, [{ m, n }], varied),
    ...product(sides, inBatch, usual, [{ lanes: 'matrix' }]),
    ...product(kept, [sizer.ragged(), sizer.whole()], levels('by', ['ones', 'positive-ones', 'payload'])),
  ];
}

/** The axis along which the holder's lanes lie, and that of the lanes that pick its steps. */
const axesOf = ({ side }: CodeHolder) => (side === 'a' ? (['m', 'n'] as const) : (['n', 'm'] as const));

const bandLevel = ({ name }: CodeHolder, band: number): Level => ({
  data: 'codes',
  codes: name,
  ...(band && { band }),
});

/** A sample of each band in the whole tiles and at every edge, since a kernel may decode in several places. */
function sampledCodes(space: CaseSpace): Level[] {
  const { sizer, formula, quick } = space;
  return codeHolders(formula).flatMap((holder) => {
    const [own, other] = axesOf(holder);
    const ragged = sizer.ragged();
    const lanes = sizer.fit(own, Number(ragged[own]) + roundUp(16, sizer.widths[own]));
    const everyStep = { ...ragged, [own]: lanes, [other]: sizer.fit(other, Math.min(Number(ragged.k), 35)) };
    const sizes = quick ? [everyStep] : [everyStep, sizer.whole(), sizer.at({ [own]: 67, [other]: 1, k: 67 })];
    const bands = range(bandsOfCodes(formula, holder).length);
    return bands.flatMap((band) => {
      const isEnd = band === 0 || band === bands.length - 1;
      return product([bandLevel(holder, band)], isEnd ? sizes : quick ? [] : [everyStep]);
    });
  });
}

export const modelData: SharedCheck = {
  suite: 'data',
  levels: (space) => [...patterns(space), ...saturating(space), ...spoilt(space), ...sampledCodes(space)],
};

/** The estimated time for the codes of one holder. It covers the f16 scales of blocks of 32 values. */
const SWEEP_SECONDS = 0.5;
/** Where that is too little for them all, this share of it goes to a sample. */
const SAMPLE_SHARE = 1 / 8;
const MOST_CASES = 256;
const MOST_LANES = 4096;

/** How many codes one matrix of that shape holds. */
function capacityOf({ sizer, formula }: CaseSpace, holder: CodeHolder, level: Level): number {
  const testCase = sizer.caseOf('', level);
  const { storage, operands } = formula;
  if (holder.kind === 'field' && storage) {
    const scope = new Scope({ ...variedOf(storage.vary, testCase.traits), ...sizesOf(testCase) }, storage.defines);
    return countOf(storage, holder.name, scope);
  }
  const [lanes, { type }] = [testCase[axesOf(holder)[0]], operands[holder.side]];
  if (holder.kind === 'scales' && isBlock(type)) return (lanes * testCase.k) / blockLengthOf(type);
  return holder.kind === 'values' ? lanes * testCase.k : lanes;
}

/** Each code of each band once, or if that takes too long some, from a start that the seed chooses. */
function sweep(space: CaseSpace, holder: CodeHolder): Level[] {
  const { sizer, formula, costs, random } = space;
  const [own, other] = axesOf(holder);
  const bands = bandsOfCodes(formula, holder);
  const k = sizer.fit('k', Math.min(Math.max(8, sizer.widths.k), sizer.fit(other, 2 ** 10)));
  const inLane = capacityOf(space, holder, sizer.at({ [own]: 64, k })) / sizer.fit(own, 64);
  const pickers = Math.ceil(inLane) * (hidesSums(formula) ? 2 : 1);
  return bands.flatMap(({ length }, band) => {
    const seconds = SWEEP_SECONDS / bands.length;
    const lanes = clamp(Math.ceil(length / inLane), 1, MOST_LANES);
    const costOf = (level: Level) => costs.secondsOf(sizer.caseOf('', level));
    const shape = [1, 4, 16, 64]
      .map((fewer) => sizer.at({ [own]: Math.ceil(lanes / fewer), [other]: pickers, k }))
      .find((level) => costOf(level) <= seconds && costs.canRun(sizer.caseOf('', level)));
    if (!shape) return [];
    const capacity = Math.max(1, capacityOf(space, holder, shape));
    const needed = Math.ceil(length / capacity);
    const affordable = Math.min(seconds / costOf(shape), MOST_CASES / bands.length);
    const count = needed <= affordable ? needed : Math.ceil(affordable * SAMPLE_SHARE);
    const start = count < needed ? random.integer(0, length - 1) : 0;
    return range(count).map((turn) => ({
      ...shape,
      ...bandLevel(holder, band),
      from: start + turn * capacity,
    }));
  });
}

export const everyCode: SharedCheck = {
  suite: 'codes',
  levels: (space) => (space.quick ? [] : codeHolders(space.formula).flatMap((holder) => sweep(space, holder))),
  choosesShapes: true,
};
