// Integer scalings and narrowing stores that round another way.

import { tagged } from '../../src/kernel/ops/table.js';
import { effectOf } from '../model/effects.js';
import type { Step } from '../model/problem.js';
import { startReference } from '../reference/expect.js';
import { FORMATS, roundHalfEven, roundIn } from '../reference/formats.js';
import { scalarOf, spread } from '../reference/operands.js';
import { type Hypothesis, outputOf, type Scene, unnarrowedOutput, withMatrixFor, withSteps } from './hypothesis.js';

type Round = (value: number) => number;

export const roundHalfAway: Round = (value) => Math.sign(value) * Math.round(Math.abs(value));

const OTHER_TIES: readonly [string, Round][] = [
  ['rounds ties away from zero, not to even', roundHalfAway],
  ['rounds ties up, not to even', Math.round],
];

const NOT_TO_NEAREST: readonly [string, Round][] = [
  ['rounds down, not to nearest', Math.floor],
  ['rounds toward zero, not to nearest', Math.trunc],
];

function* integerScaling(scene: Scene, step: Step, index: number): Iterable<Hypothesis> {
  const { problem } = scene;
  const { steps } = problem.formula;
  const as = (how: string, scale: (acc: number, cell: number) => number): Hypothesis => ({
    says: `The ${step.op} ${how}.`,
    predict() {
      const reference = startReference(problem);
      for (const earlier of steps.slice(0, index)) reference.apply(earlier);
      const scaled = Float64Array.from(reference.value, scale);
      return outputOf(scene, withMatrixFor(withSteps(problem, steps.slice(index)), step, scaled));
    },
  });
  const op = tagged(step);
  if (op.kind === 'requantize') {
    const x = spread(problem, op.per, op.x);
    for (const [how, round] of [...(op.policy ? [] : OTHER_TIES), ...NOT_TO_NEAREST]) {
      yield as(how, (acc, cell) => round(Math.fround(Math.fround(acc) * x[cell])));
    }
    yield as('multiplies in more precision than f32', (acc, cell) => roundHalfEven(acc * x[cell]));
  } else if ('shift' in step) {
    const divisor = 2 ** scalarOf(problem, step.shift);
    const factor = 'mult' in step ? scalarOf(problem, step.mult) / 2 ** 31 : 1;
    for (const [how, round] of NOT_TO_NEAREST) yield as(how, (acc) => round((acc * factor) / divisor));
    if (step.op !== 'q-scale') return;
    for (const round of [Math.round, roundHalfAway]) {
      const twice = as('rounds twice: after the multiplication, and again after the shift', (acc) =>
        round(Math.round(acc * factor) / divisor),
      );
      yield { ...twice, key: `${twice.says} ${round.name}` };
    }
  }
}

function* narrowingStore(scene: Scene): Iterable<Hypothesis> {
  const { operands, acc } = scene.problem.formula;
  const { type } = operands[scene.expected.operand];
  if (FORMATS[type].integer || FORMATS[type].precision >= FORMATS[acc].precision) return;
  for (const [how, round] of OTHER_TIES) {
    yield {
      says: `The conversion to ${type} ${how}.`,
      predict: () => unnarrowedOutput(scene, (value) => roundIn(FORMATS[type], value, round)),
    };
  }
}

export function* rounding(scene: Scene): Iterable<Hypothesis> {
  for (const [index, step] of scene.problem.formula.steps.entries()) {
    if (effectOf(step) === 'integer-scaling') yield* integerScaling(scene, step, index);
  }
  yield* narrowingStore(scene);
}
