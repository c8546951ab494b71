// The cases that run a user's data, and their problems.

import type { KernelInfo } from '../../src/kernel/info.js';
import { directSpecOf, sizeTraits } from '../cases/settings.js';
import { type Case, parseCaseId, type Traits } from '../model/case.js';
import type { Formula, Problem } from '../model/problem.js';
import { sizesOfFields } from './fields/sizes.js';
import { problemOnWeight } from './models/problem.js';
import type { DataSet } from './npz.js';
import { problemFromData, shapeOfData } from './problem-data.js';

/** A dump brings the ops and strides of the case that it came from. */
function caseOfArrays(data: DataSet, kernel: KernelInfo): Case {
  const spec = directSpecOf(kernel);
  const { sizes, varied } = spec?.storage
    ? sizesOfFields(data, spec, spec.storage)
    : { sizes: shapeOfData(data), varied: undefined };
  const { batch, ...shape } = sizes;
  const { batch: _, ...traits } = data.origin ? parseCaseId(data.origin.case).traits : ({} as Traits);
  return { suite: 'data', ...shape, traits: { ...traits, ...sizeTraits(batch, varied) } };
}

/** Throws a UsageError if the arrays do not suit the kernel. */
export function casesForData(data: DataSet, kernel: KernelInfo, formulaOf: (testCase: Case) => Formula) {
  if (data.weight) {
    const { rows, n, k, varied, notes } = data.weight;
    const traits = { data: 'fractional', ...sizeTraits(1, varied) };
    return { cases: rows.map((m): Case => ({ suite: 'data', m, n, k, traits })), notes };
  }
  const testCase = caseOfArrays(data, kernel);
  const { notes } = problemFromData(data, formulaOf(testCase), testCase);
  const varied = Object.entries(testCase.traits).filter(([key]) => key.startsWith('vary.'));
  if (varied.length > 0) notes.push(`${data.file} ran with ${varied.map((pair) => pair.join('=')).join(', ')}`);
  return { cases: [testCase], notes };
}

export const problemOfData = (data: DataSet, formula: Formula, testCase: Case, seed: number): Problem =>
  data.weight
    ? problemOnWeight(data, data.weight, formula, testCase, seed)
    : problemFromData(data, formula, testCase).problem;
