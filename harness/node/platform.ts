// The platform on which the checks run in Node.

import { availableParallelism, cpus } from 'node:os';
import { OPTIMIZING_TIER_FLAGS, SHORT_RUN_FLAGS } from '../../src/node/wasm-flags.js';
import type { Platform } from '../check/run.js';
import { IsolatedJudge } from '../isolation/isolated-judge.js';
import type { JudgeSession } from '../isolation/session.js';
import type { Environment } from '../model/report.js';
import { startWorker } from './child-process.js';
import { packageVersion } from './version.js';

export function environment(): Environment {
  return {
    tilecheck: packageVersion(),
    engine: `Node ${process.versions.node}, V8 ${process.versions.v8}`,
    processor: cpus()[0]?.model.trim() ?? process.arch,
    platform: `${process.platform} ${process.arch}`,
  };
}

export const JUDGE_FLAGS = [...OPTIMIZING_TIER_FLAGS, ...SHORT_RUN_FLAGS];

export const startJudgeWorker = () =>
  startWorker<JudgeSession>(new URL('../isolation/session.js', import.meta.url), JUDGE_FLAGS);

/** A judge in a child process, which starts at its first use. Close it when done. */
export const startJudge = (): IsolatedJudge => new IsolatedJudge(startJudgeWorker());

/** More processes than this gain little, and each may hold a GPU device. */
const MOST_JOBS = 8;

export const nodePlatform: Platform = { startJudge, environment, jobs: Math.min(availableParallelism(), MOST_JOBS) };
