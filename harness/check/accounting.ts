// Holds a run to its selection: each selected kernel has an entry, and each named suite or case ran on some kernel.

import { UsageError } from '../../src/errors.js';
import { suggest } from '../../src/suggest.js';
import { suiteOf } from '../model/case.js';
import { labelOf } from '../model/labels.js';
import type { KernelReport } from '../model/report.js';
import { sharedSuites } from '../subjects/shared-checks/index.js';
import type { CheckOptions } from './check-kernel.js';

/** The suites of fused kernels, those of direct and host kernels, and those of all. */
export const SUITE_NAMES = [
  ...['frame', 'matmul', 'ops', 'quant', 'store', 'chains', 'models', 'memory'],
  ...['layout', 'numbers', 'relaxed', 'mixed', 'sanitized', 'variants'],
  ...Object.keys(sharedSuites),
];

type Selection = Pick<CheckOptions, 'suites' | 'cases' | 'data'>;

export function checkSuiteNames({ suites = [] }: Selection): void {
  const unknown = suites.find((name) => !SUITE_NAMES.includes(name));
  if (unknown !== undefined) throw new UsageError(`There is no suite "${unknown}". ${suggest(unknown, SUITE_NAMES)}`);
}

/** The one kind of kernel that a report may lack: a shipped one that nobody named, and that has none of the suites. */
export const isLeftOut = ({ optional, inapplicable }: KernelReport, { suites }: Selection): boolean =>
  Boolean(optional && inapplicable && suites);

/** `planned` has the id of every case that some kernel took, in any shard. */
export function checkSelectionRan(kernels: readonly KernelReport[], planned: Set<string>, selection: Selection): void {
  // A named kernel that never got as far as a plan might have taken anything, and it already keeps the run from passing.
  const unplanned = kernels.filter(({ status, cases, inapplicable }) => status !== 'pass' && !cases && !inapplicable);
  if (unplanned.length === kernels.length || unplanned.some(({ optional }) => !optional)) return;
  const refuse = (what: string, mention: string) => {
    const reasons = kernels.flatMap((kernel) =>
      [kernel.reason, ...kernel.notChecked.map(({ why }) => why)].flatMap((why) =>
        why?.includes(mention) ? [` ${labelOf(kernel)}: ${why}`] : [],
      ),
    );
    throw new UsageError(`No selected kernel takes ${what}.${reasons[0] ?? ''}`);
  };
  const suites = new Set([...planned].map(suiteOf));
  for (const id of selection.cases ?? []) if (!planned.has(id)) refuse(`the case ${id}`, id);
  if (selection.cases) return;
  for (const name of selection.suites ?? []) if (!suites.has(name)) refuse(`the suite ${name}`, name);
  if (selection.data && planned.size === 0) refuse(`the data in ${selection.data.file}`, 'cannot take');
}
