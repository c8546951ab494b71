// Judges whose workers outlive one run of the checks, for a command that makes many runs.
//
// Each judge borrows a worker and gives it back when it is closed. A worker that is in the middle of a call, or that has
// loaded a host kernel's module, is ended instead.

import type { Platform } from '../check/run.js';
import type { Remote } from '../isolation/channel.js';
import { IsolatedJudge } from '../isolation/isolated-judge.js';
import type { JudgeSession } from '../isolation/session.js';
import type { Verdict } from '../model/verdict.js';
import { nodePlatform, startJudgeWorker } from './platform.js';

type JudgeWorker = Remote<JudgeSession>;
type JudgeRequest = Parameters<JudgeSession['judge']>[0];

/** How long a stopped run waits for the case under way, before it gives up the worker. */
const GRACE_MS = 200;

class Loan {
  unflagged = false;
  #worker?: JudgeWorker;
  #isBusy = false;

  constructor(
    private readonly idle: JudgeWorker[],
    private readonly signal?: AbortSignal,
  ) {
    signal?.addEventListener('abort', () => setTimeout(() => this.#isBusy && this.close(), GRACE_MS));
  }

  get running(): boolean {
    return this.#worker?.running ?? false;
  }

  warmUp(): void {
    this.#borrow().warmUp();
  }

  readonly call = ((method, request, onNote) =>
    method === 'judge'
      ? this.#judgeEach(request as JudgeRequest, onNote as (verdict: Verdict) => void)
      : this.#guarded((worker) => worker.call(method, request, onNote))) as JudgeWorker['call'];

  close(): void {
    const worker = this.#worker;
    this.#worker = undefined;
    if (worker?.running && !this.#isBusy && !worker.unflagged) this.idle.push(worker);
    else worker?.close();
  }

  #borrow(): JudgeWorker {
    this.#worker ??= (this.unflagged ? undefined : this.idle.pop()) ?? startJudgeWorker();
    this.#worker.unflagged = this.unflagged;
    return this.#worker;
  }

  /** Once the run is stopped every call rejects with the signal's reason, so that a lost worker blames no kernel. */
  async #guarded<T>(call: (worker: JudgeWorker) => Promise<T>): Promise<T> {
    this.signal?.throwIfAborted();
    this.#isBusy = true;
    return call(this.#borrow()).finally(() => {
      this.#isBusy = false;
      this.signal?.throwIfAborted();
    });
  }

  /** A call for each case, since a worker can be kept only if the run stops between two calls. */
  async #judgeEach(request: JudgeRequest, onVerdict: (verdict: Verdict) => void): Promise<void> {
    for (const id of request.ids) {
      const wentOn = await this.#guarded((worker) => worker.call('judge', { ...request, ids: [id] }, onVerdict));
      if (!wentOn) return;
    }
  }
}

export class WarmJudges {
  readonly #idle: JudgeWorker[] = [];

  /** For one run, which `signal` stops. */
  platform(signal?: AbortSignal): Platform {
    return { ...nodePlatform, startJudge: () => new IsolatedJudge(new Loan(this.#idle, signal)) };
  }

  close(): void {
    for (const worker of this.#idle.splice(0)) worker.close();
  }
}
