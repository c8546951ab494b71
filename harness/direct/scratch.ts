// How much of a scratch buffer is dirtied before a call. Filling a gigabyte for each of a thousand cases would take
// hours, so most cases dirty only the ends of a large buffer, and a few, with `scratch=whole`, all of it.

import { scopeOf } from '../../src/kernel/direct/geometry.js';
import type { DirectSpec } from '../../src/kernel/direct/kernel.js';
import { scratchBytes } from '../../src/kernel/direct/values.js';
import type { Case } from '../cases/case.js';
import { INPUT_GUARD } from '../check/image.js';
import type { CasePlan } from '../check/subject.js';
import { workOf } from './budget.js';
import { callFor } from './traits.js';

const MOST_ALWAYS_DIRTIED_BYTES = 1 << 24;
const END_BYTES = 1 << 18;

/** Finite in every float type, for the scratch of a case whose old C is finite. */
const FINITE_DIRT = 0x4b;

export const SCRATCH_TRAITS = { scratch: ['ends', 'whole'] };

/** `length` bytes from `at` on hold `byte`. */
export interface Dirt {
  at: number;
  length: number;
  byte: number;
}

export function dirtOf(bytes: number, { traits }: Case, front = 0): Dirt[] {
  const byte = traits.old === 'finite' ? FINITE_DIRT : INPUT_GUARD;
  if (bytes <= MOST_ALWAYS_DIRTIED_BYTES || traits.scratch === 'whole') return [{ at: front, length: bytes, byte }];
  return [front, front + bytes - END_BYTES].map((at) => ({ at, length: END_BYTES, byte }));
}

export function scratchSizes(spec: DirectSpec, testCase: Case): number[] {
  return Object.keys(spec.scratch).map((name) => scratchBytes(spec, scopeOf(spec, callFor(spec, testCase)), name));
}

/** Repeats the costliest single call of each suite, which is likely to use the most scratch, with all of it dirty. */
export function withWholeScratch(spec: DirectSpec, plan: CasePlan): CasePlan {
  const costliest = new Map<string, Case>();
  for (const one of plan.cases) {
    const { before, run, old } = one.traits;
    if (before || run || old === 'finite') continue;
    if (scratchSizes(spec, one).every((bytes) => bytes <= MOST_ALWAYS_DIRTIED_BYTES)) continue;
    if (workOf(spec, one) >= workOf(spec, costliest.get(one.suite) ?? one)) costliest.set(one.suite, one);
  }
  if (costliest.size === 0) return plan;
  const whole = [...costliest.values()].map((one) => ({ ...one, traits: { ...one.traits, scratch: 'whole' } }));
  const note = `the scratch is large, so ${whole.length} cases dirtied all of it, and the others its ends`;
  return { ...plan, cases: [...plan.cases, ...whole], notes: [...plan.notes, note] };
}
