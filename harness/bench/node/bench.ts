// The work of `tilecheck bench`.

import type { BackendKind } from '../../../src/backend.js';
import { tuningNote } from '../../../src/node/tuning.js';
import { checkPeersInstalled } from './peers.js';
import { startBench } from './start-bench.js';
import { AUTO_KERNELS, type AutoName, hasType, type Level, shippedTypes } from '../plan.js';
import { renderBenchHtml } from '../report/html.js';
import { formatBench, formatCsv } from '../report/text.js';
import { benchExitCode, runBench } from '../run.js';
import { freshSeed } from '../../check/run.js';
import { checkReportPath, writeReport } from '../../node/output-files.js';
import { nodePlatform } from '../../node/platform.js';
import { narrowed, selectKernels, type Warn } from '../../node/select-kernels.js';
import { PAGE_SIGNATURE } from '../../report/formats.js';
import { progressLine } from '../../cli/output.js';
import { backendsOf, checkTypes, type ProductFlags, shapesOf } from './products.js';
import { warnings } from '../../node/publish.js';

export interface BenchFlags extends ProductFlags {
  threads?: number[];
  level?: Level;
  peers?: boolean;
  revectorize?: boolean;
  time: number;
  timeout?: number;
  csv?: boolean;
  html?: string;
}

async function chooseField(names: string[], flags: BenchFlags, warn: Warn) {
  const isAuto = (name: string): name is AutoName => Object.hasOwn(AUTO_KERNELS, name);
  const autos: AutoName[] = names.length === 0 ? ['auto'] : [...new Set(names.filter(isAuto))];
  const others = names.filter((name) => !isAuto(name));
  const selected = others.length > 0 || names.length === 0 ? await selectKernels(others, flags.backend, warn) : [];
  const autoTypes = autos.length > 0 ? backendsOf(flags).flatMap(shippedTypes) : [];
  checkTypes(flags.type ?? [], [...autoTypes, ...selected.map(({ info }) => info.types)]);
  const { type } = flags;
  const entries = type ? narrowed(selected, `--type ${type}`, ({ types }) => hasType(types, type), warn) : selected;
  const isUsed = (backend: BackendKind) =>
    entries.some(({ info }) => info.backend === backend) || autos.some((name) => name === 'auto' || backend === 'wasm');
  return { entries, autos, backends: backendsOf(flags).filter(isUsed) };
}

export async function runBenchCommand(names: string[], flags: BenchFlags): Promise<number> {
  const shapes = shapesOf(flags);
  const { warn, notes } = warnings();
  const { entries, autos, backends } = await chooseField(names, flags, warn);
  if (flags.peers) checkPeersInstalled();
  if (flags.html !== undefined) checkReportPath({ flag: 'html', signature: PAGE_SIGNATURE }, flags.html);
  const progress = progressLine();
  const report = await runBench(
    entries,
    {
      autos,
      autoTypes: flags.type ?? ['f32'],
      backends,
      shapes,
      // Someone who names shapes is asking about those products.
      levels: flags.level ? [flags.level] : shapes ? ['product'] : ['micro', 'product'],
      threads: [...new Set(flags.threads ?? [1])],
      peers: Boolean(flags.peers),
      revectorize: flags.revectorize,
      seconds: flags.time,
      timeout: flags.timeout,
      seed: flags.seed ?? freshSeed(),
      onProgress: progress.draw,
    },
    { ...nodePlatform, startBench },
  ).finally(progress.clear);
  const ignoredTuning = autos.length > 0 && tuningNote();
  if (ignoredTuning) report.notes.push(ignoredTuning);
  report.notes.push(...notes);
  if (flags.html) writeReport(flags.html, renderBenchHtml(report));
  process.stdout.write(
    flags.json ? `${JSON.stringify(report, null, 2)}\n` : (flags.csv ? formatCsv : formatBench)(report),
  );
  return benchExitCode(report);
}
