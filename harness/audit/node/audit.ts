// The work of `tilecheck audit`.

import { availableParallelism } from 'node:os';
import type { BackendKind } from '../../../src/backend.js';
import { UsageError } from '../../../src/errors.js';
import { range } from '../../../src/integers.js';
import { compileNamedModule } from '../../../src/node/compile-fused.js';
import { moduleNameOf } from '../../../src/wasm/names.js';
import type { KernelEntry } from '../../check/check-kernel.js';
import { freshSeed } from '../../check/run.js';
import { exitCodeOf } from '../../model/outcome.js';
import { startWorker } from '../../node/child-process.js';
import type { Listener } from '../../node/listener.js';
import { environment, JUDGE_FLAGS } from '../../node/platform.js';
import { selectKernels } from '../../node/select-kernels.js';
import { type AuditOptions, auditKernels } from '../audit.js';
import type { AuditSession } from '../session.js';

export interface AuditRequest extends Pick<AuditOptions, 'budget' | 'quick' | 'timeout' | 'onKernel'> {
  backend?: BackendKind;
  seed?: number;
  jobs?: number;
  hostCode?: boolean;
}

/** A shipped wasm kernel comes without its source map, and a survivor is of little use without its line. */
function withSourceMap(entry: KernelEntry): KernelEntry {
  const { origin, backend, name } = entry.info;
  if (origin || backend !== 'wasm') return entry;
  const mapOf = async () => (await compileNamedModule(moduleNameOf(name))).sourceMap;
  return { ...entry, load: async () => ({ ...(await entry.load()), sourceMap: await mapOf() }) };
}

/** None of their code runs. */
function withoutHostKernels(entries: KernelEntry[], { warn }: Listener): KernelEntry[] {
  const others = entries.filter(({ info }) => info.abi !== 'host');
  const names = entries.filter((entry) => !others.includes(entry)).map(({ info }) => info.name);
  const why = `${names.join(', ')} cannot be audited: a host kernel generates its shaders, so no fault can be planted in them.`;
  if (others.length === 0) throw new UsageError(why);
  if (names.length > 0) warn(why);
  return others;
}

export async function runAudit(names: readonly string[], request: AuditRequest, listener: Listener) {
  const { seed = freshSeed(), jobs = availableParallelism(), budget, quick = false } = request;
  const selected = await selectKernels(names, request.backend, listener.warn, request.hostCode);
  const entries = withoutHostKernels(selected, listener).map(withSourceMap);
  const remotes = range(jobs).map(() =>
    startWorker<AuditSession>(new URL('../session.js', import.meta.url), JUDGE_FLAGS),
  );
  listener.onSeed?.(seed);
  const results = await auditKernels(entries, remotes, { ...request, seed, onProgress: listener.onProgress });
  const kernels = results.map(({ audit }) => audit);
  const reports = results.map(({ unchanged }) => unchanged);
  const ranOn = { ...environment(), adapter: reports.find(({ adapter }) => adapter)?.adapter };
  const report = { schema: 1, seed, budget, quick, environment: ranOn, kernels };
  return { report, exitCode: exitCodeOf({ kernels: reports }) };
}
