// The work of `tilecheck bench`.

import type { BackendKind } from '../../../src/backend.js';
import type { Defines } from '../../../src/kernel/info.js';
import { precisionOf } from '../../../src/kernel/precision.js';
import { tuningNote } from '../../../src/node/tuning.js';
import { freshSeed } from '../../check/run.js';
import { applyDefines } from '../../node/defines.js';
import { keepWarnings, type Listener } from '../../node/listener.js';
import { checkReportPath, writeReport } from '../../node/output-files.js';
import { nodePlatform } from '../../node/platform.js';
import { narrowed, selectKernels, type Warn } from '../../node/select-kernels.js';
import { PAGE_SIGNATURE } from '../../report/formats.js';
import { typeNamesOf } from '../comparison.js';
import { AUTO_KERNELS, type AutoName, type BenchLevel, hasType, shippedTypes } from '../plan.js';
import { renderBenchHtml } from '../report/html.js';
import type { BenchReport } from '../results.js';
import { runBench } from '../run.js';
import { checkPeersInstalled } from './peers.js';
import { backendsOf, checkTypes, type ProductRequest, shapesOf } from './products.js';
import { startBench } from './start-bench.js';

export interface BenchRequest extends ProductRequest {
  threads?: number[];
  level?: BenchLevel;
  precision?: 'f16' | 'q8_0';
  peers?: boolean;
  revectorize?: boolean;
  time: number;
  timeout?: number;
  html?: string;
  hostCode?: boolean;
  define?: Defines;
}

async function selectCandidates(names: string[], request: BenchRequest, warn: Warn) {
  const isAuto = (name: string): name is AutoName => Object.hasOwn(AUTO_KERNELS, name);
  const autos: AutoName[] = names.length === 0 ? ['auto'] : [...new Set(names.filter(isAuto))];
  const others = names.filter((name) => !isAuto(name));
  const selected =
    others.length > 0 || names.length === 0 ? await selectKernels(others, request.backend, warn, request.hostCode) : [];
  const autoTypes = autos.length > 0 ? backendsOf(request).flatMap(shippedTypes) : [];
  checkTypes(request.type ?? [], [...autoTypes, ...selected.map(({ info }) => typeNamesOf(info))]);
  const { type } = request;
  const ofType = type
    ? narrowed(selected, `--type ${type}`, (info) => hasType(typeNamesOf(info), type), warn)
    : selected;
  const entries = await applyDefines(ofType, request.define);
  const isUsed = (backend: BackendKind) =>
    entries.some(({ info }) => info.backend === backend) || autos.some((name) => name === 'auto' || backend === 'wasm');
  return { entries, autos, backends: backendsOf(request).filter(isUsed) };
}

export async function benchKernels(names: string[], request: BenchRequest, listener: Listener): Promise<BenchReport> {
  const shapes = shapesOf(request, listener);
  const { warn, warnings } = keepWarnings(listener);
  const { entries, autos, backends } = await selectCandidates(names, request, warn);
  if (request.peers) checkPeersInstalled();
  if (request.html !== undefined) checkReportPath({ flag: 'html', signature: PAGE_SIGNATURE }, request.html);
  const { level, revectorize, timeout, type: autoTypes = ['f32'], time: seconds, seed = freshSeed() } = request;
  const threads = [...new Set(request.threads ?? [1])];
  const precision = precisionOf(request.precision === 'q8_0' ? { a: 'q8_0' } : request.precision);
  const selection = { autos, autoTypes, precision, backends, shapes, level, threads, peers: Boolean(request.peers) };
  const options = { ...selection, revectorize, seconds, timeout, seed, onProgress: listener.onProgress };
  const report = await runBench(entries, options, { ...nodePlatform, startBench });
  const ignoredTuning = autos.length > 0 && tuningNote();
  if (ignoredTuning) report.notes.push(ignoredTuning);
  report.notes.push(...warnings);
  if (request.html) writeReport(request.html, renderBenchHtml(report));
  return report;
}
