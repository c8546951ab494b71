// A check that every kind of kernel gets: a suite, the traits that it adds, and how a case with those traits runs.

import type { KernelInfo } from '../../../src/kernel/info.js';
import type { Level, TraitTable } from '../../cases/levels.js';
import type { CaseSpace } from '../../cases/space.js';
import type { Case } from '../../model/case.js';
import type { Job, Subject, Trial } from '../../model/subject.js';

export interface SharedCheck {
  suite: string;
  levels(space: CaseSpace): Level[];
  /** Its shapes are the point, and it keeps to a budget of its own, so a plan neither moves nor drops its cases. */
  choosesShapes?: boolean;
  traits?(kernel: KernelInfo): TraitTable;
  /** How many times it calls the kernel for this case, for the timeout. */
  calls?(testCase: Case): number;
  /** The trial as the check runs it. A case without the check's traits keeps the trial as it is. */
  wrap?(trial: Trial, job: Job, subject: Subject): Trial;
}
