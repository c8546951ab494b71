// About how long a case takes. It is worked out, never measured, so that a seed gives the same plan on every run.

import { isBlock } from '../../src/tensor/element-type.js';
import { batchOf, type Case, sizesOf } from '../model/case.js';
import { clampsIn } from '../model/effects.js';
import type { Formula } from '../model/problem.js';
import { triesChecksums } from '../reference/checksums.js';

/** Whether checksums are likely to clear a right output: the data are exact, and no clamp is set to bite. */
export function isCarried(formula: Formula, testCase: Case): boolean {
  const { data = 'exact', clamp = 'open', nan } = testCase.traits;
  if ((data !== 'exact' && data !== 'positive') || clamp !== 'open' || nan) return false;
  const mayBite = ({ limit }: { limit: string | number }) => typeof limit === 'number' && data !== 'positive';
  return triesChecksums(formula, sizesOf(testCase)) && !clampsIn(formula.steps).some(mayBite);
}

/** Nanoseconds on an ordinary core. A quantized operand costs more to draw and to multiply. */
const CASE = 7e5;
const ELEMENT = { plain: 45, quantized: 130 };
const PRODUCT = { plain: 1.5, quantized: 4 };
const CELL = { checksums: 50, naive: 100, naiveStep: 40 };

/** Past this, memory makes a cell costly however it is judged. */
const MOST_CHEAP_CELLS = 2 ** 24;

/**
 * The harness's own share: drawing and staging the operands, the reference and the comparison. Without the formula, it
 * is taken to be a plain product that no checksum carries.
 */
export function harnessSeconds(testCase: Case, formula?: Formula): number {
  const { m, n, k } = testCase;
  const isQuantized = formula?.storage || Object.values(formula?.operands ?? {}).some(({ type }) => isBlock(type));
  const kind = isQuantized ? 'quantized' : 'plain';
  const eachCell =
    formula && batchOf(testCase) * m * n <= MOST_CHEAP_CELLS && isCarried(formula, testCase)
      ? CELL.checksums
      : CELL.naive + CELL.naiveStep * ((formula?.steps.length ?? 2) - 1) + PRODUCT[kind] * k;
  return (CASE + batchOf(testCase) * (eachCell * m * n + ELEMENT[kind] * (m + n) * k)) / 1e9;
}

/** What the cases of one kernel cost. */
export interface Costs {
  /** The harness's seconds and the kernel's. */
  secondsOf(testCase: Case): number;
  /** False if the call would pass a limit of WebGPU, or of the module's memory. */
  canRun(testCase: Case): boolean;
  /** It runs on a real GPU, where even a vast product takes no time. */
  onGpu: boolean;
  /** Tells the user of something that was too costly to run. */
  note?(text: string): void;
}
