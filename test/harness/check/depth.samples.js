// Kernels whose faults lie on paths that only some sizes, data or drivers take, and right ones that look like them.

import { testSamples } from '../../support/verdict.js';

testSamples('depth');
