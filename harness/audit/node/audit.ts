// The work of `tilecheck audit`.

import { availableParallelism } from 'node:os';
import type { BackendKind } from '../../../src/backend.js';
import { range } from '../../../src/integers.js';
import { compileNamedModule } from '../../../src/node/compile-fused.js';
import { moduleNameOf } from '../../../src/wasm/names.js';
import { type AuditOptions, auditKernels, type KernelAudit } from '../audit.js';
import type { auditSession } from '../session.js';
import type { KernelEntry } from '../../check/check-kernel.js';
import { freshSeed } from '../../check/run.js';
import { counted } from '../../counted.js';
import { labelOf } from '../../model/labels.js';
import { exitCodeOf } from '../../model/outcome.js';
import type { KernelReport } from '../../model/report.js';
import { startWorker } from '../../node/child-process.js';
import { environment } from '../../node/platform.js';
import { selectKernels } from '../../node/select-kernels.js';
import { printable } from '../../report/printable.js';
import { formatKernel } from '../../report/terminal.js';
import { progressLine, terminalStyle } from '../../cli/output.js';
import { warnings } from '../../node/publish.js';

export interface AuditFlags extends Pick<AuditOptions, 'budget' | 'quick' | 'timeout'> {
  backend?: BackendKind;
  seed?: number;
  jobs?: number;
  json?: boolean;
}

function formatRate(audits: readonly KernelAudit[]): string {
  const total = (field: 'planted' | 'caught' | 'invalid' | 'possible') =>
    audits.reduce((sum, one) => sum + one[field], 0);
  const [planted, caught, invalid] = [total('planted'), total('caught'), total('invalid')];
  // Rounded down, so that a survivor never hides behind 100%.
  const rate = planted > 0 ? ` (${Math.floor((caught / planted) * 1000) / 10}%)` : '';
  const skipped = invalid > 0 ? `; ${invalid} more did not compile` : '';
  return `${caught} of ${counted(planted, 'mutant')} caught${rate}, drawn from ${total('possible')}${skipped}`;
}

function formatAudit(audit: KernelAudit, unchanged: KernelReport): string {
  if (audit.status !== 'pass') {
    const refusal =
      audit.status === 'fail' ? '\n     not audited: a kernel must pass before faults are planted in it' : '';
    return formatKernel(unchanged, terminalStyle()) + refusal;
  }
  const survivors = audit.survivors.flatMap(({ where, change }) => [`  survived: ${change}`, `            ${where}`]);
  return [`${labelOf(audit)}: ${formatRate([audit])}`, ...survivors].map(printable).join('\n');
}

/** A shipped wasm kernel comes without its source map, and a survivor is of little use without its line. */
function withSourceMap(entry: KernelEntry): KernelEntry {
  const { origin, backend, name } = entry.info;
  if (origin || backend !== 'wasm') return entry;
  return {
    ...entry,
    load: async () => ({
      ...(await entry.load()),
      sourceMap: (await compileNamedModule(moduleNameOf(name))).sourceMap,
    }),
  };
}

export async function runAudit(names: readonly string[], flags: AuditFlags): Promise<number> {
  const { seed = freshSeed(), jobs = availableParallelism(), json, budget, quick = false } = flags;
  const entries = (await selectKernels(names, flags.backend, warnings().warn)).map(withSourceMap);
  const remotes = range(jobs).map(() =>
    startWorker<ReturnType<typeof auditSession>>(new URL('../session.js', import.meta.url)),
  );
  const progress = progressLine();
  if (!json) console.log(`seed ${seed}`);
  const results = await auditKernels(entries, remotes, {
    ...flags,
    seed,
    onProgress: progress.draw,
    onKernel(audit, unchanged) {
      progress.clear();
      if (!json) console.log(formatAudit(audit, unchanged));
      else if (audit.status !== 'pass') console.error(formatAudit(audit, unchanged));
    },
  });
  const kernels = results.map(({ audit }) => audit);
  const reports = results.map(({ unchanged }) => unchanged);
  if (json) {
    const ranOn = { ...environment(), adapter: reports.find(({ adapter }) => adapter)?.adapter };
    console.log(JSON.stringify({ schema: 1, seed, budget, quick, environment: ranOn, kernels }, null, 2));
  } else {
    for (const backend of ['wasm', 'wgsl']) {
      const audited = kernels.filter((audit) => audit.backend === backend && audit.status === 'pass');
      if (audited.length > 1) console.log(`\n${backend}: ${formatRate(audited)}`);
    }
  }
  return exitCodeOf({ kernels: reports });
}
