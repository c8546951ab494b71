// Fused WGSL kernels under the sanitizer. It builds no pipelines, so its cases can vary layouts and ops freely.

import type { WgslBackend, WgslLaunch } from '../../../src/backend.js';
import { roundUp } from '../../../src/integers.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { placeAt } from '../../../src/text/code-frame.js';
import { type FusedWgslKernel, placeInKernel } from '../../../src/wgsl/kernel.js';
import { type Level, merge, product } from '../../cases/levels.js';
import type { CaseSpace } from '../../cases/space.js';
import { choiceOf } from '../../model/case.js';
import type { Job } from '../../model/subject.js';
import { Sanitizer } from '../../sanitize/wgsl/backend.js';
import type { BranchLog } from '../../sanitize/wgsl/branches.js';
import { SUBGROUP_SIZES, sanitizedCases, subgroupSizeOf } from '../../sanitize/wgsl/cases.js';
import type { Driver } from '../../sanitize/wgsl/driver.js';
import { USUAL_SUBGROUP_SIZE } from '../../sanitize/wgsl/subgroup-layout.js';
import { valueLevels } from '../../sanitize/wgsl/value-cases.js';
import { matrixTypesOf } from './formula.js';
import type { Instrumented } from './instrumentation.js';
import { WIDE } from './layouts.js';
import { conversions } from './op-lists.js';
import { layoutFactors } from './suites.js';

const aligned = (level: Level): Level => ({ ...level, n: roundUp(level.n ?? 1, WIDE), k: roundUp(level.k ?? 1, WIDE) });

/** `depth` is a k at which the loops of a hand-written kernel turn more often than its tile suggests. */
export function sanitizedLevels(space: CaseSpace, depth?: number): Level[] {
  const { kernel, sizer, quick } = space;
  const { mr, nr } = kernel.tile;
  const { design, types, written } = kernel as FusedWgslKernel;
  const kr = kernel.tile.kr * design.split;
  const usesSubgroups = kernel.features.includes('subgroups') || /subgroup|quad/.test(written?.text ?? '');
  // Subgroup matrices run at the adapter's own size, whatever a case says.
  const subgroupSizes = design.form === 'matrix' ? [USUAL_SUBGROUP_SIZE] : SUBGROUP_SIZES;
  const ops = `load-tile+matmul+row-add+col-mul+add-outer+add-unicast+store+store:${matrixTypesOf(kernel).at(-1)}`;
  const small = { m: 3, n: 5, k: kr + 1 };
  const turns = { ...small, k: 2 * kr + 1 };
  const whole = aligned({ m: roundUp(mr, WIDE), n: nr, k: 2 * kr });
  const corner = { m: mr + 1, n: nr + 1, k: 1, ops };
  const [a, b, c, alignments] = layoutFactors(kernel, 'a', 'b', 'c', 'align');
  const further = () => [
    ...sanitizedCases({ mr, nr, kr }, usesSubgroups ? subgroupSizes : []),
    ...[corner, { ...small, k: 0 }].flatMap((level) => [level, aligned(level)]),
    ...b.map((layout, index) => merge(small, layout, a[index % a.length], c[index % c.length])),
    // Each other order of A and B has its own loads, wide and narrow. Only a whole tile keeps every invocation busy.
    ...product([whole], [a[1], b[1], merge(a[1], b[1])], alignments),
    merge({ ...aligned(turns), m: WIDE }, a[1], b[1]),
    ...product([turns, aligned(turns)], [{ ops, shader: 'software' }]),
    { ...small, ops, align: 'least' },
    // These lists take several passes, and a pass with no matmul has a shader of its own.
    ...conversions(kernel).map((list) => ({ ...small, ops: list })),
    // Three tiles in a grid of two by two, so that one workgroup has none.
    { m: 2 * mr + 1, n: 1, k: 0, limits: 'tight' },
  ];
  // A generated k loop has no arithmetic that depends on the data, so one family, through the activations, will do.
  const activations = types.acc === 'f32' ? 'matmul+gelu+store+load-tile+tanh+store' : 'matmul+store';
  const values = written ? valueLevels(space).levels : quick ? [] : [{ ...small, data: 'large', ops: activations }];
  const deep = depth ? [{ ...small, k: depth - 1 }, ...(quick ? [] : [{ m: mr, n: nr, k: depth }])] : [];
  const levels = [turns, aligned(turns), ...(quick ? [] : further()), ...deep, ...values];
  return levels.map((level) => sizer.at({ ...level, run: 'sanitized' }));
}

/** Only those of a user's k loop, which opens the source of each launch that has it. */
export function tellingBranches(kernel: KernelInfo, { trace }: Job) {
  const { written, origin } = kernel as FusedWgslKernel;
  return (branches: BranchLog, { source }: WgslLaunch): void => {
    if (!trace || !origin || !written || !source.startsWith(written.text)) return;
    branches.tell(trace, (at) => (at < written.text.length ? placeAt(written.file, written.text, at) : undefined));
  };
}

export function underSanitizer(kernel: KernelInfo, device: WgslBackend, job: Job, driver?: Driver): Instrumented {
  const { testCase } = job;
  // A GPU and a software driver get different shaders. Here either can be checked on any machine.
  const software = choiceOf(testCase, 'shader', ['gpu', 'software']) === 'software';
  const adapter = { ...device.adapter, software };
  const backend = new Sanitizer(
    { adapter, limits: device.limits, features: device.features, prepare: (launches) => device.prepare(launches) },
    {
      driver,
      subgroupSize: subgroupSizeOf(testCase.traits),
      ran: tellingBranches(kernel, job),
      locate: (line, column, source) => placeInKernel(kernel as FusedWgslKernel, source, line, column),
    },
  );
  return {
    backend,
    declare: (buffer, regions) => backend.declare(buffer, regions),
    observe: (read) => backend.observe(read),
  };
}
