// Orders a kernel's cases so that a mutant dies early. The order never decides whether it dies.

import type { BackendKind } from '../../src/backend.js';
import type { Random } from '../../src/tensor/random.js';
import { parseCaseId } from '../model/case.js';

/** A case, and the milliseconds that it took on the unchanged kernel. */
export interface TimedCase {
  id: string;
  cost: number;
}

const CASES_BEFORE_SANITIZER = 24;

/** Neighbours in a plan are alike, so this is a shuffle, in which a case's chance to come early falls with its cost. */
function cheapAndVaried(cases: readonly TimedCase[], random: Random): string[] {
  return cases
    .map(({ id, cost }) => ({ id, key: cost * -Math.log(1 - random.uniform()) }))
    .sort((left, right) => left.key - right.key)
    .map(({ id }) => id);
}

/**
 * A plan keeps the cases of one pipeline together, and pipelines are the cost. The sanitizer needs none, but the device
 * goes first, because only its compiler can tell that a mutant is invalid.
 */
function fewPipelines(cases: readonly TimedCase[], random: Random): string[] {
  const sanitized = new Set(cases.filter(({ id }) => /^(sanitized|sampled)$/.test(parseCaseId(id).traits.run ?? '')));
  const onDevice = cases.filter((one) => !sanitized.has(one)).map(({ id }) => id);
  return onDevice.toSpliced(CASES_BEFORE_SANITIZER, 0, ...cheapAndVaried([...sanitized], random));
}

export const orderCases = (backend: BackendKind, cases: readonly TimedCase[], random: Random): string[] =>
  (backend === 'wasm' ? cheapAndVaried : fewPipelines)(cases, random);
