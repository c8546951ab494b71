// The judge as its callers see it. A hang or a crash fails one case, and the rest go on in a new worker.

import type { AdapterInfo } from '../../src/backend.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { outlineOf, piecesOf } from '../files/data-pieces.js';
import type { DataSet } from '../files/npz.js';
import type { Verdict } from '../model/verdict.js';
import { type Remote, survivingLoss } from './channel.js';
import type { JudgeSession, RunOptions } from './session.js';

/** Each lost worker costs seconds, so a kernel's run stops, failed, after this many. */
const MOST_LOSSES = { timeout: 2, trap: 10 };

type Question = 'plan' | 'aim' | 'branches' | 'refusals' | 'caseForData' | 'formula' | 'explain' | 'tensors';

export class IsolatedJudge {
  #kernel?: KernelInfo;
  #closed = false;
  /** The user's operands that the worker holds. */
  #sent?: DataSet;

  constructor(
    private readonly remote: Pick<Remote<JudgeSession>, 'call' | 'running' | 'close'>,
    /** Whether the kernel is made of the caller's functions, which cannot be sent to a worker or named in a command. */
    readonly inProcess = false,
  ) {}

  /** Turns to a kernel, in the same worker. Rejects with an UnavailableError or a KernelError if it cannot run. */
  open(kernel: KernelInfo): Promise<AdapterInfo | undefined> {
    if (this.#closed) return Promise.reject(new Error('the judge has been closed'));
    this.#kernel = kernel;
    if (!this.remote.running) this.#sent = undefined;
    return this.remote.call('open', kernel);
  }

  async ask<Name extends Question>(question: Name, request: Parameters<JudgeSession[Name]>[0]) {
    await this.#revive();
    return this.remote.call(question, await this.#withDataSent(request));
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
      if (verdicts.length === ids.length) return verdicts;
      await this.#revive();
      isJudging = true;
      const request = { ...(await this.#withDataSent(options)), ids: ids.slice(verdicts.length) };
      await this.remote.call('judge', request, take);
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

  /** A worker gets the user's operands once. After that a request carries only their outline. */
  async #withDataSent<Request extends object>(request: Request): Promise<Request> {
    const { data } = request as Pick<RunOptions, 'data'>;
    if (!data) return request;
    if (data !== this.#sent) for (const piece of piecesOf(data)) await this.remote.call('holdData', piece);
    this.#sent = data;
    return { ...request, data: outlineOf(data) };
  }

  async #revive(): Promise<void> {
    if (!this.remote.running && this.#kernel) await this.open(this.#kernel);
  }
}
