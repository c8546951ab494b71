// What `contract.subgroups` changes: the sizes that are interpreted, and the adapters on which the kernel may run.

import type { AdapterInfo } from '../../../src/backend.js';
import type { DirectSpec } from '../../../src/manifest/direct/kernel.js';
import type { CasePlan } from '../../model/subject.js';
import { SUBGROUP_SIZES } from '../../sanitize/wgsl/cases.js';
import { ANY_SUBGROUP_SIZE } from '../../sanitize/wgsl/subgroup-layout.js';

export function subgroupSizesOf({ contract }: DirectSpec): number[] {
  const [least, greatest] = contract.subgroups ?? ANY_SUBGROUP_SIZE;
  return SUBGROUP_SIZES.filter((size) => size >= least && size <= greatest);
}

const spelt = ([least, greatest]: readonly number[]) => (least === greatest ? `${least}` : `${least} to ${greatest}`);

/** A device may choose any of its sizes, so all of them must be allowed. */
export function whyNotOn({ contract: { subgroups } }: DirectSpec, adapter: AdapterInfo): string | undefined {
  const own = adapter.subgroupSizes ?? ANY_SUBGROUP_SIZE;
  if (!subgroups || (own[0] >= subgroups[0] && own[1] <= subgroups[1])) return undefined;
  return `The kernel needs subgroups of ${spelt(subgroups)}, and this adapter has ${spelt(own)}, so only the sanitizer can run it.`;
}

export function onItsAdapters(kernel: DirectSpec, adapter: AdapterInfo, plan: CasePlan): CasePlan {
  const why = whyNotOn(kernel, adapter);
  if (!why) return plan;
  const cases = plan.cases.filter(({ suite }) => suite === 'sanitized');
  return { cases, notChecked: [...plan.notChecked, { name: 'wgsl-subgroups', why }], notes: [] };
}
