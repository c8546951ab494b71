// A declared clamp counts as a branch, which runs when the clamp changes a cell. The reference says whether it does.

import { tagged } from '../../src/kernel/ops/table.js';
import { BOTH_OUTCOMES } from '../model/coverage.js';
import { clampsIn } from '../model/effects.js';
import type { Problem } from '../model/problem.js';
import { startReference } from '../reference/expect.js';
import { spread } from '../reference/operands.js';
import type { Ledger } from './ledger.js';

/** It takes a second run of the reference, so the suites' cases are looked at only up to this many multiplications. */
const MOST_WORK = { eachSmall: 2 ** 10, allLarger: 2 ** 24 };

export class ClampWatch {
  #workLeft = MOST_WORK.allLarger;

  constructor(
    private readonly ledger: Ledger,
    private readonly manifest?: string,
  ) {}

  look(problem: Problem, isAimed: boolean): void {
    const { ledger, manifest } = this;
    const { batch, m, n, k, formula } = problem;
    const idOf = (index: number) => `clamp ${index}`;
    const isOpen = formula.steps.map((step, index) => {
      const [clamp] = clampsIn([step]);
      return clamp && Math.abs(Number(clamp.limit)) !== Infinity && !ledger.hasRun(idOf(index));
    });
    if (!isOpen.includes(true)) return;
    const work = batch * m * n * (k + 8);
    if (work > MOST_WORK.eachSmall && !isAimed) {
      if (work > this.#workLeft / 8) return;
      this.#workLeft -= work;
    }
    const reference = startReference(problem);
    for (const [index, step] of formula.steps.slice(0, isOpen.lastIndexOf(true) + 1).entries()) {
      const op = tagged(step);
      if (isOpen[index] && op.kind === 'binary') {
        const limits = spread(problem, op.per, op.x);
        const sign = op.fn === 'min' ? 1 : -1;
        let [left, right] = [-sign * Infinity, 0];
        for (const [cell, value] of reference.value.entries())
          if (sign * (value - limits[cell]) > sign * (left - right)) [left, right] = [value, limits[cell]];
        const bites = sign * (left - right) > 0;
        const what = `the clamp ${step.op} at ${op.x}`;
        ledger.branch(idOf(index), bites, () => ({ what, place: manifest ? { file: manifest } : undefined }));
        ledger.comparison(idOf(index), { outcomes: bites ? BOTH_OUTCOMES : 1, left, right, isExact: false });
      }
      reference.apply(step);
    }
  }
}
