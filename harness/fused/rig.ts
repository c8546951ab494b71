// A rig is a backend set up for one case: as it is, or wrapped in a check that values alone cannot make.

import type { Backend } from '../../src/backend.js';
import type { Case } from '../cases/case.js';
import type { Level } from '../cases/levels.js';
import type { CaseSpace } from '../cases/space.js';
import type { Observation } from '../check/subject.js';
import type { Fault } from '../check/verdict.js';
import type { StagedOperand } from './stage.js';

export interface Rig {
  backend: Backend;
  /** Tells the check which bytes of a buffer are the operand. */
  declare?(operand: StagedOperand): void;
  findings?(): Omit<Observation, 'outputs'>;
  blame?: Fault;
}

export interface Rigs {
  /** The traits that choose a rig. */
  traits: string[];
  /** The cases of the suite `memory`. */
  suite(space: CaseSpace): Level[];
  forCase(testCase: Case): Rig;
  slowdown(testCase: Case): number;
}
