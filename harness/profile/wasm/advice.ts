// Advice on a wasm k loop. Each kind has a pair of kernels in docs/profiling.md whose speeds bear it out.

import { type Advice, rounded } from '../profile.js';
import { greatestGroup } from '../tally.js';
import { KINDS, type Kind, type LoopTally, rateOf, spotOf } from './count.js';

type Rule = (tally: LoopTally, registers: number) => Advice | false;

/** The line with the most steps of that kind. */
function worstSpot({ steps, loop }: LoopTally, kind: Kind) {
  const placed = steps.filter(KINDS[kind]).map((step) => ({ ...step, spot: spotOf(step) }));
  const lineOf = ({ spot: { place, where } }: (typeof placed)[number]) => where ?? `${place.file}:${place.line}`;
  return placed.length > 0 ? greatestGroup(placed, lineOf, ({ rate }) => rate)[0].spot : loop;
}

const isVectorized = (tally: LoopTally) => rateOf(tally, 'vectorArithmetic') > 0.02;

/** For each instruction that multiplies, so that one limit serves every width of lane. */
function perMultiply(tally: LoopTally, kind: Kind): number {
  const multiplies = rateOf(tally, 'vectorMultiplies');
  return isVectorized(tally) && multiplies > 0 ? rateOf(tally, kind) / multiplies : 0;
}

const about = (tally: LoopTally, count: Kind & Advice['count'], kind: Kind = count) => ({
  ...worstSpot(tally, kind),
  count,
  value: rateOf(tally, count),
});

const each = (tally: LoopTally, kind: Kind) => rounded(rateOf(tally, kind));

const scalarArithmetic: Rule = (tally) =>
  !isVectorized(tally) &&
  rateOf(tally, 'scalarMultiplies') >= 0.5 && {
    name: 'scalar-arithmetic',
    // Integers are multiplied for addresses too.
    ...about(
      tally,
      'scalarArithmetic',
      rateOf(tally, 'floatMultiplies') >= 0.5 ? 'floatMultiplies' : 'scalarMultiplies',
    ),
    message: `The k loop uses no vectors, and takes ${each(tally, 'scalarArithmetic')} scalar instructions for each multiply-add.`,
    change:
      tally.product.n >= 4
        ? 'Compute four neighbouring cells in the lanes of a v128, or four steps of k where those lie together.'
        : 'Take four steps of k in the lanes of a v128, and add the lanes up after the loop.',
  };

const calls: Rule = (tally) =>
  perMultiply(tally, 'calls') >= 0.25 && {
    name: 'calls',
    ...about(tally, 'calls'),
    message: `The k loop makes ${each(tally, 'calls')} calls for each multiply-add, and its vectors go to memory around each.`,
    change:
      'Call the function by its name, not through a variable, and have it inlined: @inline in AssemblyScript, always_inline in C, #[inline(always)] in Rust.',
  };

const boundsChecks: Rule = (tally) =>
  perMultiply(tally, 'boundsChecks') >= 0.5 && {
    name: 'bounds-checks',
    ...about(tally, 'boundsChecks'),
    message: `The k loop makes ${each(tally, 'boundsChecks')} checks that can only trap for each multiply-add.`,
    change: 'Check the lengths once before the loop, and read without checks inside it.',
  };

const storedSums: Rule = (tally) =>
  perMultiply(tally, 'stores') >= 0.5 && {
    name: 'stored-sums',
    ...about(tally, 'stores'),
    message: `The k loop makes ${each(tally, 'stores')} stores for each multiply-add, so its sums pass through memory.`,
    change:
      'Keep each sum of a tile in a variable of its own, not in C or an array, and store them once after the k loop.',
  };

const laneMoves: Rule = (tally) =>
  perMultiply(tally, 'laneMoves') >= 2 && {
    name: 'lane-moves',
    ...about(tally, 'shuffles', 'laneMoves'),
    message: `The k loop has ${each(tally, 'shuffles')} shuffles for each multiply-add, and moves lanes one at a time.`,
    change: 'Load whole vectors and keep the sums as vectors. Add their lanes up once, after the loop.',
  };

const smallTile: Rule = (tally) =>
  Math.min(tally.product.m, tally.product.n) >= 8 &&
  perMultiply(tally, 'loads') >= 1.75 &&
  tally.vectors.carried <= 4 && {
    name: 'small-tile',
    ...about(tally, 'loads'),
    message: `The k loop makes ${each(tally, 'loads')} loads for each multiply-add, and uses each vector that it loads once.`,
    change:
      'Compute several rows and columns at once, such as 4 rows by 2 vectors, so that each load serves several sums.',
  };

const spills: Rule = ({ vectors: { carried, live }, loop }, registers) =>
  carried >= 1.5 * registers && {
    name: 'spills',
    ...loop,
    count: 'liveVectors',
    value: live,
    message: `${live} vectors are live in the k loop and this machine has ${registers} registers, so the rest go to memory.`,
    change: `Make the tile smaller, until its sums and one step's operands leave a few of the ${registers} spare. 4 rows by 2 vectors fit in 16.`,
  };

const RULES = [scalarArithmetic, calls, storedSums, laneMoves, smallTile, spills, boundsChecks];

export const loopAdvice = (tally: LoopTally, registers: number): Advice[] =>
  RULES.flatMap((rule) => rule(tally, registers) || []);
