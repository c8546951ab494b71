// Bits that are lost or misread.

import { clamp, range } from '../../src/integers.js';
import { decode } from '../../src/tensor/codec.js';
import { type Problem, rolesOf } from '../model/problem.js';
import { FORMATS, type Format, roundHalfEven, roundIn, wrapIn } from '../reference/formats.js';
import { cellCount, sidesOf } from '../reference/operands.js';
import { poisonFor } from '../subjects/staging/guarded-buffer.js';
import { ofFloat } from './field-values.js';
import {
  firstMatmul,
  type Hypothesis,
  labelOf,
  outputOf,
  type Scene,
  unnarrowedOutput,
  withMatrixFor,
  withValues,
} from './hypothesis.js';

export const OLD_C = 'The old contents of C are added to the result.';

/** The matmul with each `group` of products summed and narrowed, and with the running sum narrowed. */
function summed(
  problem: Problem,
  group: number,
  narrowGroup: (sum: number) => number,
  narrowSum = (sum: number) => sum,
): Problem {
  const { m, n } = problem;
  const step = firstMatmul(problem);
  if (!step) return problem;
  const sums = new Float64Array(cellCount(problem)).map((_, cell) => {
    const { k, a, b } = sidesOf(problem, step, Math.floor(cell / (m * n)));
    const [r, c] = [Math.floor(cell / n) % m, cell % n];
    let sum = 0;
    for (let start = 0; start < k; start += group) {
      let part = 0;
      for (let p = start; p < Math.min(k, start + group); p++) part += a[r * k + p] * b[p * n + c];
      sum = narrowSum(sum + narrowGroup(part));
    }
    return sum;
  });
  return withMatrixFor(problem, step, sums);
}

const saturate16 = (sum: number) => clamp(sum, FORMATS.i16.least, FORMATS.i16.greatest);
const wrap16 = (sum: number) => wrapIn(FORMATS.i16, sum);

function* sums(scene: Scene): Iterable<Hypothesis> {
  const { problem } = scene;
  const as = (says: string, changed: () => Problem): Hypothesis => ({
    says,
    predict: () => outputOf(scene, changed()),
  });
  const same = (sum: number) => sum;
  if (!FORMATS[problem.formula.acc].integer) {
    for (const type of ['f32', 'f16', 'bf16'] as const) {
      const round = (value: number) => roundIn(FORMATS[type], value);
      if (FORMATS[type].precision >= FORMATS[problem.formula.acc].precision) continue;
      yield as(`Each product is rounded to ${type}.`, () => summed(problem, 1, round));
      for (const each of [same, round]) yield as(`The sum is kept in ${type}.`, () => summed(problem, 1, each, round));
    }
    return;
  }
  yield as('The sum wraps at 16 bits.', () => summed(problem, 1, same, wrap16));
  yield as('The sum is kept in f32, which holds only 24 bits.', () => summed(problem, 1, same, Math.fround));
  for (const group of [2, 4, 8, 16]) {
    yield as(`Each sum of ${group} products wraps at 16 bits.`, () => summed(problem, group, wrap16));
    yield as(`Each sum of ${group} products saturates at 16 bits.`, () => summed(problem, group, saturate16));
  }
}

function* narrowings(format: Format): Iterable<[string, (value: number) => number]> {
  for (const precision of range(Math.min(format.precision, 25) - 2).map(
    (less) => Math.min(format.precision, 25) - 1 - less,
  )) {
    const narrow = { ...format, precision };
    yield [
      `is cut to ${precision} of its ${format.precision} significant bits`,
      (value) => roundIn(narrow, value, Math.trunc),
    ];
    yield [
      `is rounded to ${precision} of its ${format.precision} significant bits`,
      (value) => roundIn(narrow, value, roundHalfEven),
    ];
  }
}

function* operands(scene: Scene): Iterable<Hypothesis> {
  const { problem } = scene;
  const step = firstMatmul(problem);
  const inputs = [...rolesOf(problem.formula)].flatMap(([name, role]) => (role === 'output' ? [] : [[name]]));
  for (const names of [...inputs, ...(step ? [[String(step.a), String(step.b)]] : [])]) {
    const { type } = problem.formula.operands[names[0]];
    const label = names.length > 1 ? 'Each of A and B' : labelOf(names[0]);
    const mapped = (change: (value: number) => number) =>
      names.reduce((changed, name) => withValues(changed, name, problem.values[name].map(change)), problem);
    if (type === 'i8' || type === 'u8') {
      const misread = () => mapped((value) => wrapIn(FORMATS[type === 'i8' ? 'u8' : 'i8'], value));
      yield {
        says: `${label} has its bytes read as ${type === 'i8' ? 'unsigned' : 'signed'}.`,
        // A relaxed dot product also saturates or wraps each pair of such products.
        predict: () =>
          [misread(), ...[saturate16, wrap16].map((narrow) => summed(misread(), 2, narrow))].flatMap((changed) =>
            outputOf(scene, changed),
          ),
      };
    }
    if (FORMATS[type].integer) continue;
    for (const [how, ...reads] of ofFloat(FORMATS[type].smallestNormal))
      yield { says: `${label} is ${how}.`, predict: () => reads.flatMap((read) => outputOf(scene, mapped(read))) };
    for (const [how, narrow] of narrowings(FORMATS[type]))
      yield { says: `${label} ${how}.`, predict: () => outputOf(scene, mapped(narrow)) };
  }
}

function* output(scene: Scene): Iterable<Hypothesis> {
  const { problem, expected, testCase } = scene;
  const { type } = problem.formula.operands[expected.operand];
  if (!(expected.operand in problem.values)) {
    const old = decode(type, poisonFor(type, cellCount(problem), expected, testCase.traits.old), cellCount(problem));
    const places = [problem.formula.steps[0], problem.formula.steps[problem.formula.steps.length - 1]];
    yield {
      says: OLD_C,
      predict: () => places.flatMap((at) => outputOf(scene, withMatrixFor(problem, at, old, true))),
    };
  }
  if (FORMATS[type].integer) return;
  for (const [how, narrow] of narrowings(FORMATS[problem.formula.acc])) {
    yield { says: `The result ${how}.`, predict: () => unnarrowedOutput(scene, narrow) };
  }
}

export function* numbers(scene: Scene): Iterable<Hypothesis> {
  yield* operands(scene);
  yield* sums(scene);
  yield* output(scene);
}
