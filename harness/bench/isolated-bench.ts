// The benchmark as its callers see it. An entry that hangs or crashes fails, and its comparison runs again without it.

import type { AdapterInfo, BackendKind } from '../../src/backend.js';
import { UnavailableError } from '../../src/errors.js';
import { type Remote, survivingLoss } from '../isolation/channel.js';
import type { Comparison, Entry, Outcome } from './comparison.js';
import type { BenchSession, Running } from './session.js';
import type { RatioRequest } from './time-ratio.js';

/** Each lost worker costs a timeout and a restart, so a candidate is given up after this many. */
const MOST_LOSSES = 2;

export class IsolatedBench {
  readonly #losses = new Map<string, string[]>();
  #current?: { backend: BackendKind; remote: Remote<BenchSession> };

  constructor(private readonly connect: (backend: BackendKind) => Remote<BenchSession>) {}

  /** Starts a backend's worker, and gives its adapter if it has one. If it cannot run here, `onUnavailable` is told why. */
  async open(backend: BackendKind, onUnavailable: (why: string) => void): Promise<AdapterInfo | undefined> {
    try {
      return await this.#remoteFor(backend).call('open', backend);
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      return void onUnavailable(`${backend}: ${error.message}`);
    }
  }

  /** Either kernel may be the one that hangs, so a lost worker rejects this, with a WorkerLost. */
  ratio(request: RatioRequest): Promise<number> {
    return this.#remoteFor(request.kernels[0].backend).call('ratio', request);
  }

  /** One outcome for each entry. The rounds of those that were timed are pairs. */
  run(comparison: Comparison): Promise<Outcome[]> {
    const outcomes = new Map<Entry, Outcome>();
    const lossesOf = ({ name, backend }: Entry) => this.#losses.get(`${backend} ${name}`) ?? [];
    let entries: Entry[] = [];
    let culprit: Entry | undefined;
    const onRunning = (index: Running) => {
      culprit = index === null ? undefined : entries[index];
    };
    const runRest = async () => {
      for (const entry of comparison.entries) {
        const losses = lossesOf(entry);
        if (outcomes.has(entry) || losses.length < MOST_LOSSES) continue;
        outcomes.set(entry, { status: 'failed', why: `not run, after it failed twice: ${losses.at(-1)}` });
      }
      entries = comparison.entries.filter((entry) => !outcomes.has(entry));
      culprit = undefined;
      const remote = entries.length > 0 && this.#remoteFor(entries[0].backend);
      const rest = remote ? await remote.call('comparison', { ...comparison, entries }, onRunning) : [];
      return comparison.entries.map((entry) => outcomes.get(entry) ?? rest[entries.indexOf(entry)]);
    };
    return survivingLoss(runRest, ({ message: why }): undefined => {
      if (culprit) {
        outcomes.set(culprit, { status: 'failed', why });
        this.#losses.set(`${culprit.backend} ${culprit.name}`, [...lossesOf(culprit), why]);
      } else {
        // With no entry running, the data or a probe lost the worker, most likely for want of memory.
        for (const entry of entries) outcomes.set(entry, { status: 'skipped', why });
      }
    });
  }

  close(): void {
    this.#current?.remote.close();
  }

  /** Each backend gets a fresh worker, free of the other's flags and memory. */
  #remoteFor(backend: BackendKind): Remote<BenchSession> {
    if (this.#current?.backend !== backend) {
      this.close();
      this.#current = { backend, remote: this.connect(backend) };
    }
    return this.#current.remote;
  }
}
