// Instrumentation wraps a fused kernel's backend, for one case, in a check that values alone cannot make.

import type { Backend, DeviceBuffer } from '../../../src/backend.js';
import type { Level } from '../../cases/levels.js';
import type { CaseSpace } from '../../cases/space.js';
import type { Case } from '../../model/case.js';
import type { Region } from '../../model/regions.js';
import type { Job, Observation, Trial } from '../../model/subject.js';
import type { Fault, NotChecked, Warning } from '../../model/verdict.js';

export interface Instrumented {
  backend: Backend;
  /** Tells the check which bytes of a buffer are the operand. */
  declare?(buffer: DeviceBuffer, regions: Region[]): void;
  findings?(): Omit<Observation, 'outputs'>;
  /** In place of `findings`, for a check that has the outputs read more than once. */
  observe?(read: () => Promise<Observation>): Promise<Observation>;
  blame?: Fault;
}

export interface Instrumentation {
  /** The traits that choose the instrumentation. */
  traits: string[];
  /** The cases of the suite `memory`. */
  suite(space: CaseSpace): Level[];
  /** What that suite cannot afford. */
  notChecked?(): NotChecked[];
  /** Those that were found without running the kernel. */
  warnings?: Warning[];
  /** `prepare` stages the case on one backend. */
  trialOf(job: Job, prepare: (instrumented: Instrumented) => Promise<Trial>): Promise<Trial>;
  slowdown(testCase: Case): number;
}
