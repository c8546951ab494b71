// Ops that are skipped, reversed, on the wrong axis or out of order.

import { ACROSS, type BinaryFunction, broadcastAs, ROUNDING_POLICIES, tagged } from '../../src/kernel/ops/table.js';
import type { Step } from '../model/problem.js';
import { type Hypothesis, outputOf, type Scene, withSteps, withValues } from './hypothesis.js';

const MISTAKEN_FOR: Readonly<Record<BinaryFunction, readonly BinaryFunction[]>> = {
  add: ['sub', 'rsub', 'mul'],
  sub: ['rsub', 'add'],
  rsub: ['sub', 'add'],
  mul: ['add'],
  min: ['max'],
  max: ['min'],
};

/** A fused case names an operand after its op and numbers it by position, which differs from case to case. */
const nameOf = (step: Step): string =>
  'x' in step && !String(step.x).startsWith(step.op) ? `${step.op} of ${step.x}` : step.op;

export function* ops(scene: Scene): Iterable<Hypothesis> {
  const { problem } = scene;
  const { steps } = problem.formula;
  const run = (says: string, changed: () => readonly Step[], from = problem): Hypothesis => ({
    says,
    predict: () => outputOf(scene, withSteps(from, changed())),
  });
  for (const [index, step] of steps.entries()) {
    if (step.op === 'store') continue;
    const name = nameOf(step);
    const as = (change: object) => () => steps.with(index, { ...step, ...change } as Step);
    if (step.op === 'add-unicast' && problem.values[step.d].every(Number.isNaN)) {
      const what = step.d === 'c' ? 'The old C' : `The matrix ${step.d}`;
      yield run(`${what} is read although its scale is 0, so a NaN in it reaches the result.`, as({ scale: 1 }));
    }
    if (step.op === 'add-unicast' && step.d === 'c') {
      yield run('The wrong cells keep the old C.', () => [{ ...step, scale: 1 }, steps[steps.length - 1]]);
    }
    const everyOne = (change: (one: Step) => Step[]) => () =>
      steps.flatMap((one) => (nameOf(one) === name ? change(one) : [one]));
    const skipped = run(
      `The ${name} is skipped.`,
      everyOne(() => []),
    );
    // A sum of zero in some cells has many other causes.
    yield { ...skipped, everywhere: step.op === 'matmul' };
    yield run(
      `The ${name} is applied twice.`,
      everyOne((one) => [one, one]),
    );
    const next = steps[index + 1];
    // An op moved ahead of the first step would meet only zeros, which is better told as that op being skipped.
    if (index > 0 && next.op !== 'store')
      yield run(`The ${name} is applied after the ${nameOf(next)}, not before it.`, () =>
        steps.with(index, next).with(index + 1, step),
      );
    const last = steps.length - 1;
    if (index > 0 && index + 2 < last)
      yield run(`The ${name} is applied last.`, () => [...steps.slice(0, last).toSpliced(index, 1), step, steps[last]]);
    if ('scale' in step) yield run(`The scale of the ${name} is ignored.`, as({ scale: 1 }));
    if ('policy' in step) {
      for (const policy of ROUNDING_POLICIES)
        yield run(`The ${name} settles ties as the policy ${policy} does.`, as({ policy }));
    }
    const op = tagged(step);
    if (op.kind !== 'binary') continue;
    for (const fn of MISTAKEN_FOR[op.fn]) {
      const other = broadcastAs({ ...op, fn }, op.per);
      yield run(`The ${name} acts as ${other}.`, as({ op: other, x: op.x }));
    }
    if (op.per === 'scalar') continue;
    // Past the operand's end the kernel reads a guard.
    const crossed = new Float64Array(op.per === 'row' ? problem.n : problem.m).map(
      (_, at) => problem.values[op.x][at] ?? Number.NaN,
    );
    const says = `The ${name} runs along the wrong axis: it takes its operand by ${op.per === 'row' ? 'column' : 'row'}.`;
    yield run(says, as({ op: broadcastAs(op, ACROSS[op.per]) }), withValues(problem, op.x, crossed));
  }
}
