// A direct kernel's description from manifest keys alone, for tests that run no kernel.

import { openFunctionSubject } from '#harness/subjects/direct/function-subject.js';

export const loadedFunction = (keys) => openFunctionSubject({ name: 'described', run() {}, ...keys }).kernel;
