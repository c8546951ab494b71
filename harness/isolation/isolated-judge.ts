// The judge as its callers see it. A hang or a crash fails one case, and the rest go on in a new worker.

import type { AdapterInfo } from '../../src/backend.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { outlineOf, piecesOf } from '../files/data-pieces.js';
import type { DataSet } from '../files/npz.js';
import type { PlanOptions } from '../model/subject.js';
import type { Verdict } from '../model/verdict.js';
import { type Remote, survivingLoss, WorkerLost } from './channel.js';
import type { JudgeSession, RunOptions } from './session.js';

/** Each lost worker costs seconds, so a kernel's run stops, failed, after this many. */
const MOST_LOSSES = { timeout: 2, trap: 10 };

type Question = 'plan' | 'aim' | 'branches' | 'refusals' | 'casesForData' | 'formula' | 'explain' | 'tensors';

const adapterOf = (id: string) => /,adapter=([^,]*)/.exec(id)?.[1] ?? 'full';

export class IsolatedJudge {
  #kernel?: KernelInfo;
  #closed = false;
  /** What the worker of a host kernel is for. An engine keeps its device, so each adapter needs a worker of its own. */
  #purpose?: string;
  /** The user's operands that the worker holds. */
  #sent?: DataSet;

  constructor(
    private readonly remote: Pick<Remote<JudgeSession>, 'call' | 'running' | 'close'> & {
      unflagged?: boolean;
      warmUp?(): void;
    },
    /** Whether the kernel is made of the caller's functions, which cannot be sent to a worker or named in a command. */
    readonly inProcess = false,
  ) {}

  /** Lets the first worker start while its kernel is still being compiled. */
  expect({ abi }: KernelInfo): void {
    if (!this.#closed && !this.#kernel && abi !== 'host') this.remote.warmUp?.();
  }

  /** Turns to a kernel, in the same worker. Rejects with an UnavailableError or a KernelError if it cannot run. */
  open(kernel: KernelInfo): Promise<AdapterInfo | undefined> {
    if (this.#closed) return Promise.reject(new Error('the judge has been closed'));
    if (kernel !== this.#kernel) this.#turnTo(undefined);
    this.#kernel = kernel;
    // Optimizing all the wasm of an engine before it runs would take minutes.
    const unflagged = kernel.abi === 'host' && !this.inProcess;
    if (unflagged !== Boolean(this.remote.unflagged)) this.remote.close();
    this.remote.unflagged = unflagged;
    if (!this.remote.running) this.#sent = undefined;
    return this.remote.call('open', kernel);
  }

  async ask<Name extends Question>(question: Name, request: Parameters<JudgeSession[Name]>[0]) {
    if (question === 'explain' || question === 'tensors') this.#turnTo(adapterOf((request as { id: string }).id));
    await this.#revive();
    return this.remote.call(question, await this.#withDataSent(request));
  }

  /** The plan, joined with those that continue it. */
  async plan(options: PlanOptions): Promise<Awaited<ReturnType<JudgeSession['plan']>>> {
    this.#turnTo(`a survey ${options.adapter} ${options.seed} ${options.needsResults}`);
    const { continuations = [], ...plan } = await this.#surveyed(options);
    for (const continuation of continuations) {
      const {
        ids,
        notChecked,
        notes,
        warnings = [],
        faults = [],
        shaders = [],
      } = await this.plan({ ...options, ...continuation });
      plan.ids.push(...ids);
      plan.notChecked.push(...notChecked);
      plan.notes.push(...notes);
      plan.faults = [...(plan.faults ?? []), ...faults];
      plan.shaders = [...(plan.shaders ?? []), ...shaders];
      plan.warnings = [...(plan.warnings ?? []), ...warnings];
    }
    return plan;
  }

  /** Verdicts in the order of the ids: fewer than them if the kernel was stopped. */
  async judge(ids: readonly string[], options: RunOptions, onVerdict?: (verdict: Verdict) => void): Promise<Verdict[]> {
    const verdicts: Verdict[] = [];
    const take = (verdict: Verdict) => {
      verdicts.push(verdict);
      onVerdict?.(verdict);
    };
    const losses = { timeout: 0, trap: 0 };
    let isJudging = false;
    const judgeRest = async () => {
      while (verdicts.length < ids.length) {
        const rest = ids.slice(verdicts.length);
        const other = rest.findIndex((id) => adapterOf(id) !== adapterOf(rest[0]));
        const [part, end] = other < 0 ? [rest, ids.length] : [rest.slice(0, other), verdicts.length + other];
        isJudging = false;
        this.#turnTo(adapterOf(rest[0]));
        await this.#revive();
        isJudging = true;
        await this.remote.call('judge', { ...(await this.#withDataSent(options)), ids: part }, take);
        if (verdicts.length < end || (options.stopAtFirstFailure && verdicts[end - 1].fault)) break;
      }
      return verdicts;
    };
    return survivingLoss(judgeRest, (loss) => {
      // A worker lost outside any case fails the whole kernel.
      if (!isJudging || verdicts.length === ids.length) throw loss;
      isJudging = false;
      take({ id: ids[verdicts.length], fault: { kind: loss.kind, message: loss.message } });
      return options.stopAtFirstFailure || ++losses[loss.kind] >= MOST_LOSSES[loss.kind] ? verdicts : undefined;
    });
  }

  /** Closes the judge for good, so that work still under way cannot start another worker. */
  close(): void {
    this.#closed = true;
    this.remote.close();
  }

  /** If a host kernel loses the worker while it is surveyed, the plan is the one case at which it did. */
  async #surveyed(options: PlanOptions): ReturnType<JudgeSession['plan']> {
    await this.#revive();
    let last: string | undefined;
    const onCase = (id: string) => {
      last = id;
    };
    return this.remote.call('plan', await this.#withDataSent(options), onCase).catch((loss) => {
      if (!(loss instanceof WorkerLost) || !last) throw loss;
      const why = `The search for variants broke down at ${last} (${loss.message}), so no other case was planned.`;
      return { ids: [last], notChecked: [{ name: 'host-variants', why }], notes: [] };
    });
  }

  /** A worker gets the user's operands once. After that a request carries only their outline. */
  async #withDataSent<Request extends object>(request: Request): Promise<Request> {
    const { data } = request as Pick<RunOptions, 'data'>;
    if (!data) return request;
    if (data !== this.#sent) for (const piece of piecesOf(data)) await this.remote.call('holdData', piece);
    this.#sent = data;
    return { ...request, data: outlineOf(data) };
  }

  /** Ends a worker that has run a host kernel's code for another purpose. */
  #turnTo(purpose: string | undefined): void {
    if (this.#kernel?.abi !== 'host' || this.inProcess) return;
    if (this.#purpose !== undefined && this.#purpose !== purpose) this.remote.close();
    this.#purpose = purpose;
  }

  async #revive(): Promise<void> {
    if (!this.remote.running && this.#kernel) await this.open(this.#kernel);
  }
}
