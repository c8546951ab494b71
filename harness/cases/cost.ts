// About how long a case takes. It is worked out, never measured, so that a seed gives the same plan on every run.

import { batchOf, type Case, sizesOf } from '../model/case.js';
import type { Formula } from '../model/problem.js';
import { triesChecksums } from '../reference/checksums.js';

/** Whether checksums are likely to clear a right output: the data are exact, and no clamp is set to bite. */
export function isCarried(formula: Formula, testCase: Case): boolean {
  const { data = 'exact', clamp = 'open', nan } = testCase.traits;
  const isExact = (data === 'exact' || data === 'positive') && clamp === 'open' && !nan;
  return isExact && triesChecksums(formula, sizesOf(testCase));
}

/** Nanoseconds on an ordinary core. */
const EACH = { case: 7e5, cell: 140, element: 50, referenceProduct: 2 };

/** Past this many multiplications the reference takes checksums, which cost next to nothing. */
const NAIVE_PRODUCTS = 2 ** 27;

/** The harness's own share: drawing and staging the operands, the reference and the comparison. */
export function harnessSeconds(testCase: Case): number {
  const { m, n, k } = testCase;
  const products = m * n * k > NAIVE_PRODUCTS && batchOf(testCase) === 1 ? 0 : m * n * k;
  const eachMatrix = EACH.cell * m * n + EACH.element * (m + n) * k + EACH.referenceProduct * products;
  return (EACH.case + batchOf(testCase) * eachMatrix) / 1e9;
}

/** What the cases of one kernel cost. */
export interface Costs {
  /** The harness's seconds and the kernel's. */
  secondsOf(testCase: Case): number;
  /** False if the call would pass a limit of WebGPU, or of the module's memory. */
  canRun(testCase: Case): boolean;
  /** It runs on a real GPU, where even a vast product takes no time. */
  onGpu: boolean;
}
