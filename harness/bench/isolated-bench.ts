// The benchmark as its callers see it. An entry that hangs or crashes fails, and its heat runs again without it.

import type { AdapterInfo, BackendKind } from '../../src/backend.js';
import { type Remote, WorkerLost } from '../isolation/channel.js';
import type { Entry, Heat, Outcome } from './comparison.js';
import type { BenchSession, Running } from './session.js';

/** Each costs a timeout and a new worker, so an entrant that keeps doing it is given up. */
const MOST_LOSSES = 2;

export class IsolatedBench {
  readonly #losses = new Map<string, string[]>();
  #current?: { backend: BackendKind; remote: Remote<BenchSession> };

  constructor(private readonly connect: (backend: BackendKind) => Remote<BenchSession>) {}

  adapter(): Promise<AdapterInfo | undefined> {
    return this.#remoteFor('wgsl').call('adapter', undefined);
  }

  /** One outcome for each entry. The rounds of those that were timed are pairs. */
  async run(heat: Heat): Promise<Outcome[]> {
    const outcomes = new Map<Entry, Outcome>();
    const lossesOf = ({ name, backend }: Entry) => this.#losses.get(`${backend} ${name}`) ?? [];
    for (;;) {
      for (const entry of heat.entries) {
        const losses = lossesOf(entry);
        if (outcomes.has(entry) || losses.length < MOST_LOSSES) continue;
        outcomes.set(entry, { status: 'failed', why: `not run, after it failed twice: ${losses.at(-1)}` });
      }
      const entries = heat.entries.filter((entry) => !outcomes.has(entry));
      let running: Running = null;
      try {
        const rest =
          entries.length === 0
            ? []
            : await this.#remoteFor(entries[0].backend).call('heat', { ...heat, entries }, (note) => {
                running = note;
              });
        return heat.entries.map((entry) => outcomes.get(entry) ?? rest[entries.indexOf(entry)]);
      } catch (error) {
        if (!(error instanceof WorkerLost)) throw error;
        // With no entry running, it was the data or a probe, most likely for want of memory.
        if (running === null) {
          for (const entry of entries) outcomes.set(entry, { status: 'skipped', why: error.message });
          continue;
        }
        const culprit: Entry = entries[running];
        outcomes.set(culprit, { status: 'failed', why: error.message });
        this.#losses.set(`${culprit.backend} ${culprit.name}`, [...lossesOf(culprit), error.message]);
      }
    }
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
