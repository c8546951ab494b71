// Kernels whose manifests describe their own formats, passes and liberties.

import { testSamples } from '../../support/verdict.js';

testSamples('formats');
