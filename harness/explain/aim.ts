// Cases aimed at a known fault, to be run under another manifest.

import { roundUp } from '../../src/integers.js';
import type { DirectKernel } from '../../src/manifest/direct/kernel.js';
import { Sizer } from '../cases/sizer.js';
import { batchOf, type Case } from '../model/case.js';
import { sanitized } from '../sanitize/wgsl/cases.js';
import { workOf } from '../subjects/direct/budget.js';
import type { Alternative } from './alternatives.js';
import { cheapestFirst, spreadOver, withinSeconds } from './cost.js';

const SCREENING_CASES = 6;
const AIMED_CASES = 32;
/** For one seed. */
const AIMED_SECONDS = 0.25;

/** Small failing cases that differ from each other. On WGSL the sanitizer goes first, since it needs no pipeline. */
export function screeningCases(kernel: DirectKernel, failed: readonly Case[]): Case[] {
  const smaller = cheapestFirst(failed).slice(0, Math.ceil(failed.length / 2));
  const chosen = withinSeconds([smaller[0], ...spreadOver(smaller, SCREENING_CASES)], AIMED_SECONDS);
  if (kernel.backend === 'wasm') return chosen;
  return [...chosen.filter((one) => workOf(kernel, one) < 2 ** 20).map(sanitized), ...chosen];
}

export const aimedCases = (failed: readonly Case[]): Case[] =>
  withinSeconds(spreadOver(cheapestFirst(failed), AIMED_CASES), AIMED_SECONDS);

/** Each case as near as the alternative takes it. One whose alignment is ruled out must pass when it is aligned. */
export function refitted(cases: readonly Case[], { kernel }: Alternative): Case[] {
  const sizer = new Sizer(kernel);
  return cases.flatMap((one) => {
    const { m, n, k, suite } = one;
    const traits = Object.entries(one.traits).filter(([key]) => !key.startsWith('align.'));
    const sizes = sizer.at({ m, n, k, batch: batchOf(one) });
    return [one, sizer.caseOf(suite, { ...Object.fromEntries(traits), ...sizes })];
  });
}

/**
 * An alignment pads every stride, which closes any path that a kernel has for dense operands, but only at most sizes.
 * These are the cases with some of their axes at the sizes where that path is open again.
 */
export function denseAgain(cases: readonly Case[], alternative: Alternative): Case[] {
  const { denseAt } = alternative;
  if (!denseAt) return [];
  const both = (size: number) => [...new Set([size, roundUp(size, denseAt)])];
  const grown = cases.flatMap((one) =>
    both(one.m).flatMap((m) => both(one.n).flatMap((n) => both(one.k).map((k) => ({ ...one, m, n, k })))),
  );
  return refitted(withinSeconds(cheapestFirst(grown), AIMED_SECONDS), alternative);
}
