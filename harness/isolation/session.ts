// The judge as it runs inside a worker: case ids come in, verdicts go out, and tensors stay here.

import type { AdapterInfo } from '../../src/backend.js';
import { UsageError } from '../../src/errors.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { readDataTraits, withOwnNumbers, withPhases } from '../cases/data/traits.js';
import { type AimRequest, Tracker } from '../coverage/tracker.js';
import { casesForData } from '../files/data-cases.js';
import { type DataPiece, withPiece } from '../files/data-pieces.js';
import type { DataSet } from '../files/npz.js';
import { type Examination, examine } from '../judge/judge.js';
import { type Case, caseId, parseCaseId } from '../model/case.js';
import type { Host, PlanOptions, Subject } from '../model/subject.js';
import type { FailureKind, Verdict } from '../model/verdict.js';
import { limitLoops } from '../sanitize/wgsl/endless-loops.js';
import { openSubject } from '../subjects/open-subject.js';
import { type CallContext, DEFAULT_SECONDS } from './channel.js';
import { endsCase, rehearsalOf } from './rehearsal.js';

export interface RunOptions {
  seed: number;
  /** Seconds for one case, before the allowance for its work. */
  timeout?: number;
  data?: DataSet;
  stopAtFirstFailure?: boolean;
  /** The branches that the cases run count towards the kernel's coverage. */
  record?: boolean;
}

/** Only Linux tells a worker's processor time. Elsewhere the clock counts, so the limit must cover a busy machine. */
const DEFAULT_TIMEOUT_SECONDS = globalThis.process?.platform === 'linux' ? 2 : 10;
/** Multiplications a second. Unoptimised scalar wasm is several times faster. */
const SLOWEST_RATE = 5e7;
/** A shared GPU that gives no device in this time is still running a shader that never ends. */
const SHARED_GPU_SECONDS = 30;

/** Further cases would fail alike, and each loop that never ends takes seconds. */
const ENDS_RUN: FailureKind[] = ['compile', 'timeout'];

function refusalOf(subject: Subject, testCase: Case): string | undefined {
  try {
    readDataTraits(subject.formula(testCase), testCase);
    return undefined;
  } catch (error) {
    if (error instanceof UsageError) return error.message;
    throw error;
  }
}

export function judgeSession(platform: Host, open: (kernel: KernelInfo, host: Host) => Promise<Subject> = openSubject) {
  let current: { kernel: KernelInfo; subject?: Subject; tracker: Tracker; hasRun?: boolean } | undefined;
  let adapter: AdapterInfo | undefined;
  let hasMetShader = false;
  let heldData: DataSet | undefined;
  const host = {
    ...platform,
    async openBackend(...request: Parameters<Host['openBackend']>) {
      const backend = await platform.openBackend(...request);
      if (backend.kind === 'wgsl') adapter = backend.adapter;
      return backend;
    },
  } as Host;

  function close(): void {
    const subject = current?.subject;
    if (current) current.subject = undefined;
    subject?.dispose();
  }

  async function subject(): Promise<Subject> {
    if (!current) throw new Error('no kernel is open');
    current.subject ??= await open(current.kernel, host);
    return current.subject;
  }

  async function run(id: string, options: RunOptions, context: CallContext<Verdict>): Promise<Examination> {
    const { timeout = DEFAULT_TIMEOUT_SECONDS } = options;
    const onRunning = (work?: number, seconds = 0) => {
      // The sanitizer must give up on a loop well before the worker is given up.
      if (platform.sharesGpu) limitLoops(work === undefined ? undefined : timeout / 2 + work / SLOWEST_RATE);
      return context.allow(
        work === undefined ? undefined : timeout + seconds + work / SLOWEST_RATE,
        current?.kernel.abi === 'host',
      );
    };
    const opened = await subject();
    // A shader is compiled as its case is prepared, and may crash the driver there.
    if (current?.kernel.backend === 'wgsl' && !hasMetShader) await context.allow(DEFAULT_SECONDS);
    hasMetShader ||= current?.kernel.backend === 'wgsl';
    const data = options.data && heldData;
    const tracker = options.record ? current?.tracker : undefined;
    const examination = await examine(opened, parseCaseId(id), { onRunning, trace: tracker?.ledger, ...options, data });
    // A module that records its branches has lost its lines.
    if (tracker && examination.verdict.fault?.kind === 'trap' && current?.kernel.backend === 'wasm')
      return run(id, { ...options, record: false }, context);
    tracker?.close(examination.job);
    // The device may be lost, so the next case gets a new one.
    if (
      examination.verdict.fault?.kind === 'trap' &&
      current?.kernel.backend === 'wgsl' &&
      current.kernel.abi !== 'host'
    )
      close();
    return examination;
  }

  async function rehearseAndRun(id: string, options: RunOptions, context: CallContext<Verdict>) {
    if (!platform.sharesGpu || !current) return run(id, options, context);
    const { kernel, hasRun } = current;
    current.hasRun = true;
    const twin = rehearsalOf(kernel, parseCaseId(id), !hasRun);
    if (twin && !refusalOf(await subject(), twin)) {
      const rehearsal = await run(caseId(twin), { ...options, record: false }, context);
      if (endsCase(kernel, rehearsal)) return rehearsal;
    }
    return run(id, options, context);
  }

  return {
    async open(kernel: KernelInfo, context?: CallContext) {
      if (platform.sharesGpu && kernel.backend === 'wgsl') await context?.allow(SHARED_GPU_SECONDS);
      close();
      adapter = undefined;
      current = { kernel, tracker: new Tracker(kernel) };
      return (await subject()).adapter ?? (adapter as AdapterInfo | undefined);
    },

    async close() {
      close();
    },

    async plan(options: PlanOptions, context?: CallContext<string>) {
      const opened = await subject();
      await opened.survey?.(options, (seconds, testCase) => {
        if (testCase) context?.note(caseId(testCase));
        return context?.allow(seconds, true);
      });
      const { cases, space, ...remarks } = opened.plan(options);
      if (current) current.tracker.space = space;
      const phased = cases.flatMap((one) => (one.k > 16 ? withPhases(opened.formula(one), one) : [one]));
      return { ids: withOwnNumbers(phased).map(caseId), ...remarks };
    },

    /** For each case, why the kernel does not take it, or nothing if it does. */
    async refusals(cases: readonly Case[]) {
      const opened = await subject();
      return cases.map((testCase) => refusalOf(opened, testCase));
    },

    /** The next cases of the search that follows the suites. */
    async aim(request: AimRequest) {
      const opened = await subject();
      const formulaOf = (testCase: Case) => (refusalOf(opened, testCase) ? undefined : opened.formula(testCase));
      return current?.tracker.next(request, formulaOf)?.map(caseId);
    },

    branches: async (_: object) => current?.tracker.ledger.lists() ?? { reached: [], unreached: [] },

    async holdData(piece: DataPiece) {
      heldData = withPiece(heldData, piece);
    },

    /** The cases that run a user's operands. */
    async casesForData(request: { data: DataSet }) {
      const opened = await subject();
      const { cases, notes } = casesForData(heldData ?? request.data, opened.kernel, (one) => opened.formula(one));
      return { ids: cases.map(caseId), notes };
    },

    formula: async (testCase: Case) => (await subject()).formula(testCase),

    /** Whether further cases may follow. */
    async judge({ ids, ...options }: RunOptions & { ids: readonly string[] }, context: CallContext<Verdict>) {
      for (const id of ids) {
        const { verdict } = await rehearseAndRun(id, options, context);
        // A grid is large, and only the few cases that are reported need one.
        context.note(verdict.grid ? { ...verdict, grid: undefined } : verdict);
        if (verdict.fault && (options.stopAtFirstFailure || ENDS_RUN.includes(verdict.fault.kind))) return false;
      }
      return true;
    },

    /** One case again, with its grid and what its wrong values show. */
    async explain(request: RunOptions & { id: string; only?: readonly string[] }, context: CallContext<Verdict>) {
      const { id, only, ...options } = request;
      const { cluesOf } = await import('../hypotheses/values.js');
      const examination = await run(id, options, context);
      return { verdict: examination.verdict, clues: current && cluesOf(examination, current.kernel.tile, only) };
    },

    /** One case again, with all its tensors. */
    async tensors({ id, ...options }: RunOptions & { id: string }, context: CallContext<Verdict>) {
      const { job, observation } = await run(id, options, context);
      return { problem: job.problem, outputs: observation?.outputs ?? {} };
    },
  };
}

export type JudgeSession = ReturnType<typeof judgeSession>;

export default judgeSession;
