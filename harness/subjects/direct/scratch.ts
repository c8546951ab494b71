// How much of a scratch buffer is dirtied before a call. Filling a gigabyte for each of a thousand cases would take
// hours, so most cases dirty only the ends of a large buffer, and a few, with `scratch=whole`, all of it.

import { type Call, scopeOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectSpec } from '../../../src/manifest/direct/kernel.js';
import { scratchBytes } from '../../../src/manifest/direct/values.js';
import type { Case } from '../../model/case.js';
import type { CasePlan, Job } from '../../model/subject.js';
import { GuardedBuffer, INPUT_GUARD, OUTPUT_GUARD } from '../staging/guarded-buffer.js';
import type { Margins, Staged } from '../staging/stage.js';
import { workOf } from './budget.js';
import { callFor } from './traits.js';

const MOST_ALWAYS_DIRTIED_BYTES = 1 << 24;
const END_BYTES = 1 << 18;

/** Finite in every float type, for the scratch of a case whose old C is finite. */
const FINITE_DIRT = 0x4b;

/** The byte for memory whose contents a kernel must not rely on. A diagnosis clears it to see whether one does. */
export function dirtOf({ testCase: { traits } }: Pick<Job, 'testCase'>): number {
  if (traits.scratch === 'clear') return 0;
  return traits.old === 'finite' ? FINITE_DIRT : INPUT_GUARD;
}

export const SCRATCH_TRAITS = { scratch: ['ends', 'whole', 'clear'] };

export function stageScratch(spec: DirectSpec, name: string, call: Call, job: Job, margins: Margins): Staged {
  const { traits } = job.testCase;
  const bytes = scratchBytes(spec, scopeOf(spec, call), name);
  const zeroed = spec.zeroed?.includes(name);
  const { front, back } = margins;
  const pieces = [
    { from: 0, length: front, at: 0 },
    { from: front, length: back, at: front + bytes },
  ];
  const byte = zeroed ? 0 : dirtOf(job);
  const dirt =
    zeroed || bytes <= MOST_ALWAYS_DIRTIED_BYTES || traits.scratch === 'whole'
      ? [{ at: front, length: bytes, byte }]
      : [front, front + bytes - END_BYTES].map((at) => ({ at, length: END_BYTES, byte }));
  const region = { name, address: 0, bytes, writable: true, dirty: !zeroed };
  return { ...margins, bytes, image: new GuardedBuffer(front + back, OUTPUT_GUARD), pieces, region, dirt };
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
