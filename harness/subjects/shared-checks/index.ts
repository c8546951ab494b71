// The checks that every kind of kernel gets. A new one is a file in this folder and an entry in the list.

import type { KernelInfo } from '../../../src/kernel/info.js';
import type { TraitTable } from '../../cases/levels.js';
import type { SharedCheck } from './check.js';
import { drawn } from './drawn.js';
import { fastPaths } from './fast-paths.js';
import { highAddress } from './high-address.js';
import { large } from './large.js';
import { everyCode, modelData } from './model-data.js';
import { state } from './state.js';

export const SHARED_CHECKS: readonly SharedCheck[] = [
  state,
  fastPaths,
  drawn,
  large,
  modelData,
  everyCode,
  highAddress,
];

export const sharedSuites = Object.fromEntries(SHARED_CHECKS.map(({ suite, levels }) => [suite, levels]));

export const choosesShapes = (suite: string): boolean =>
  SHARED_CHECKS.some((check) => check.suite === suite && check.choosesShapes);

export const sharedTraits = (kernel: KernelInfo): TraitTable =>
  Object.assign({}, ...SHARED_CHECKS.map((check) => check.traits?.(kernel)));
