// Kernels that re-create faults from public bug reports, and unusual kernels that are right.

import { testSamples } from '../../support/verdict.js';

testSamples('reported');
