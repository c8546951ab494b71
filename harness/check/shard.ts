// Which shard runs a case.
//
// Plans differ a little between engines and adapters. A case's shard therefore follows from the case alone, never from
// its place in the plan, so that shards on different machines still cover every case that their plans have in common.

import type { KernelInfo } from '../../src/kernel/info.js';
import { createRandom } from '../../src/tensor/random.js';
import { caseId, parseCaseId } from '../model/case.js';
import type { Shard } from '../model/report.js';

export const fallsIn = ({ index, count }: Shard, work: string): boolean =>
  createRandom(0, work).integer(1, count) === index;

function workOf(kernel: KernelInfo, id: string): string {
  const testCase = parseCaseId(id);
  // `draw` counts the like cases before this one in the plan.
  const { draw: _, ...traits } = testCase.traits;
  // An op list costs WGSL a pipeline, which only one shard should build. The matmul suite is too large to keep whole.
  const ownPipeline = kernel.backend === 'wgsl' && traits.ops && !traits.run && testCase.suite !== 'matmul';
  return `${kernel.name}/${ownPipeline ? traits.ops : caseId({ ...testCase, traits })}`;
}

export const casesIn = (shard: Shard, kernel: KernelInfo, ids: readonly string[]): string[] =>
  ids.filter((id) => fallsIn(shard, workOf(kernel, id)));
