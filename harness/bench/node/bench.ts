import { precisionOf } from '../../../src/kernel/precision.js';
import { tuningNote } from '../../../src/node/tuning.js';
import { freshSeed } from '../../check/run.js';
import { keepWarnings, type Listener } from '../../node/listener.js';
import { checkReportPath, writeReport } from '../../node/output-files.js';
import { nodePlatform } from '../../node/platform.js';
import { PAGE_SIGNATURE } from '../../report/formats.js';
import type { BenchLevel } from '../plan.js';
import type { BenchReport } from '../results.js';
import { runBench } from '../run.js';
import { type CandidateRequest, selectCandidates } from './candidates.js';
import { checkPeersInstalled } from './peers.js';
import { shapesOf } from './products.js';
import { startBench } from './start-bench.js';

export interface BenchRequest extends CandidateRequest {
  threads?: number[];
  level?: BenchLevel;
  precision?: 'f16' | 'q8_0';
  biasClamp?: boolean;
  peers?: boolean;
  explain?: boolean;
  revectorize?: boolean;
  time: number;
  timeout?: number;
  html?: string;
}

export async function benchKernels(names: string[], request: BenchRequest, listener: Listener): Promise<BenchReport> {
  const shapes = shapesOf(request, listener);
  const { warn, warnings } = keepWarnings(listener);
  const { entries, ...candidates } = await selectCandidates(names, request, warn);
  if (request.peers) checkPeersInstalled();
  if (request.html !== undefined) checkReportPath({ flag: 'html', signature: PAGE_SIGNATURE }, request.html);
  const { level, biasClamp, explain, revectorize, timeout, time: seconds, seed = freshSeed() } = request;
  const threads = [...new Set(request.threads ?? [1])];
  const precision = precisionOf(request.precision === 'q8_0' ? { a: 'q8_0' } : request.precision);
  const selection = { ...candidates, precision, biasClamp, shapes, level, threads, peers: Boolean(request.peers) };
  const options = { ...selection, explain, revectorize, seconds, timeout, seed, onProgress: listener.onProgress };
  const report = await runBench(entries, options, { ...nodePlatform, startBench });
  if (explain) report.profiles = await (await import('./explain.js')).profilesOf(entries, options, report);
  const ignoredTuning = candidates.autos.length > 0 && tuningNote();
  if (ignoredTuning) report.notes.push(ignoredTuning);
  report.notes.push(...warnings);
  if (request.html) writeReport(request.html, (await import('../report/html.js')).renderBenchHtml(report));
  return report;
}
