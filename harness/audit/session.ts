// The judge inside an audit's worker. It also plants edits in generated WGSL, and notes which code each case runs.

import type { WasmBackend, WgslBackend, WgslLaunch } from '../../src/backend.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { judgeSession } from '../isolation/session.js';
import { caseId } from '../model/case.js';
import type { Host, Subject } from '../model/subject.js';
import { openFusedSubject } from '../subjects/fused/subject.js';
import { collectRecord } from '../subjects/fused/wasm-recording.js';
import { openSubject } from '../subjects/open-subject.js';
import { overriding } from '../subjects/overriding.js';
import type { TracedModule } from './coverage.js';
import { applyEdit, type LineEdit } from './line-edit.js';

export interface AuditedKernel extends KernelInfo {
  /** Fused WGSL: made in every source that the kernel launches. */
  planted?: LineEdit;
  /** Fused wasm: the kernel's module is this one. */
  traced?: TracedModule;
}

/** Of the cases that have run since the kernel was opened. */
export interface Coverage {
  /** For each WGSL source, the cases that launched it. */
  launched: Map<string, Set<string>>;
  /** For each case of a traced module, its flags. */
  flags: Map<string, Uint8Array>;
}

function openEditing(kernel: AuditedKernel, host: Host, { launched }: Coverage): Promise<Subject> {
  const edited = new Map<string, string>();
  return openFusedSubject(kernel, host, (given, testCase) => {
    const backend = given as WgslBackend;
    const edit = ({ source, ...rest }: WgslLaunch) => {
      launched.set(source, (launched.get(source) ?? new Set<string>()).add(caseId(testCase)));
      if (kernel.planted && !edited.has(source)) edited.set(source, applyEdit(kernel.planted, source));
      return { ...rest, source: edited.get(source) ?? source };
    };
    return overriding(backend, {
      prepare: (launches) => backend.prepare(launches.map(edit)),
      run: (launches) => backend.run(launches.map(edit)),
    });
  });
}

function openTracing(kernel: KernelInfo, module: TracedModule, host: Host, { flags }: Coverage): Promise<Subject> {
  return openFusedSubject(kernel, host, (given, testCase) => {
    const backend = given as WasmBackend;
    return overriding(backend, {
      async run(launches) {
        await backend.run(launches);
        const earlier = flags.get(caseId(testCase));
        const latest = await collectRecord(backend, module.bytes, module.starts.length);
        const merged = latest.map((flag, index) => flag | (earlier?.[index] ?? 0));
        flags.set(caseId(testCase), merged);
      },
    });
  });
}

export function auditSession(platform: Host) {
  const coverage: Coverage = { launched: new Map(), flags: new Map() };

  function open(kernel: AuditedKernel, host: Host): Promise<Subject> {
    coverage.launched.clear();
    coverage.flags.clear();
    if (kernel.traced) return openTracing(kernel, kernel.traced, host, coverage);
    if (kernel.abi === 'fused' && kernel.backend === 'wgsl') return openEditing(kernel, host, coverage);
    return openSubject(kernel, host);
  }

  return { ...judgeSession(platform, open), coverage: async () => coverage };
}

export type AuditSession = ReturnType<typeof auditSession>;

export default auditSession;
