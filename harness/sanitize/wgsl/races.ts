// Finds data races on one variable, whatever order the invocations happened to run in.

import type { WgslType } from '../../../src/wgsl/language/types.js';
import type { DispatchState } from './dispatch-state.js';
import { Finding } from './findings.js';
import { pathTo, type SharedVariable, spanAt } from './shared-variable.js';

function holdsF16(type: WgslType): boolean {
  if (type.kind === 'struct') return type.members.some((member) => holdsF16(member.type));
  return 'stride' in type ? holdsF16(type.element) : type.kind === 'scalar' && type.name === 'f16';
}

const FIXES = {
  workgroup: 'No workgroupBarrier() comes between them.',
  storage: 'No storageBarrier() comes between them.',
  workgroups: 'Nothing can order two workgroups of one dispatch.',
};

/** Two records for each word: a second invocation's is needed to catch a later access by the first. */
class AccessLog {
  /** 1 + the invocation, so that 0 is none. */
  #who: Float64Array;
  #when: Int32Array;
  #site: Int32Array;
  /** For a sparse log: where the records of each word start. The first pair stays empty, for the words that have none. */
  readonly #starts?: Map<number, number>;

  /** Without `count`, the log is sparse: it grows with the words that are touched. */
  constructor(
    count: number | undefined,
    private readonly state: DispatchState,
    private readonly space: 'workgroup' | 'storage',
  ) {
    const words = count ?? 64;
    if (count === undefined) this.#starts = new Map();
    this.#who = new Float64Array(2 * words);
    this.#when = new Int32Array(2 * words);
    this.#site = new Int32Array(2 * words);
  }

  clear(): void {
    this.#who.fill(0);
  }

  #startOf(word: number): number {
    return this.#starts ? (this.#starts.get(word) ?? 0) : 2 * word;
  }

  #makeRoom(starts: Map<number, number>, word: number): void {
    const start = 2 * (starts.size + 1);
    starts.set(word, start);
    if (start < this.#who.length) return;
    const doubled = <T extends Float64Array | Int32Array>(old: T, grown: T) => {
      grown.set(old);
      return grown;
    };
    this.#who = doubled(this.#who, new Float64Array(2 * start));
    this.#when = doubled(this.#when, new Int32Array(2 * start));
    this.#site = doubled(this.#site, new Int32Array(2 * start));
  }

  /** No barrier orders workgroups, and only one on this address space orders invocations within one. */
  #isUnordered(record: number, lane: number): boolean {
    const { state } = this;
    const who = this.#who[record];
    if (who === 0) return false;
    const otherLane = who - 1 - state.workgroup * state.width;
    return (
      otherLane < 0 ||
      otherLane >= state.width ||
      (otherLane !== lane && this.#when[record] === state.barriers[this.space])
    );
  }

  /** A record of another invocation's access that nothing orders before this lane's, or −1. */
  unordered(word: number, lane: number): number {
    const start = this.#startOf(word);
    if (this.#isUnordered(start, lane)) return start;
    return this.#isUnordered(start + 1, lane) ? start + 1 : -1;
  }

  /** The first record of a word, if it has any, or −1. */
  any(word: number): number {
    const start = this.#startOf(word);
    return this.#who[start] === 0 ? -1 : start;
  }

  add(word: number, lane: number, site: number): void {
    if (this.#starts && !this.#starts.has(word)) this.#makeRoom(this.#starts, word);
    const start = this.#startOf(word);
    const record = this.#isUnordered(start, lane) ? start + 1 : start;
    this.#who[record] = this.state.invocation(lane) + 1;
    this.#when[record] = this.state.barriers[this.space];
    this.#site[record] = site;
  }

  recall(record: number): { invocation: number; site: number } {
    return { invocation: this.#who[record] - 1, site: this.#site[record] };
  }
}

export class RaceDetector {
  readonly #space: 'workgroup' | 'storage';
  /** log₂ of the bytes in a word, which is the variable's smallest scalar. */
  readonly #shift: number;
  readonly #reads: AccessLog;
  readonly #writes: AccessLog;
  /** The sites of writes to one component, which are logged for the whole vector. */
  readonly #componentSites = new Set<number>();
  /** Words with unordered writes of equal bits, which are a race after all if anything reads them. */
  readonly #contested = new Map<number, () => Finding>();

  constructor(
    private readonly state: DispatchState,
    private readonly variable: SharedVariable,
    sparse: boolean,
  ) {
    this.#space = variable.space === 'workgroup' ? 'workgroup' : 'storage';
    this.#shift = holdsF16(variable.type) ? 1 : 2;
    const words = sparse ? undefined : variable.byteLength >>> this.#shift;
    this.#reads = new AccessLog(words, state, this.#space);
    this.#writes = new AccessLog(words, state, this.#space);
  }

  clear(): void {
    this.#reads.clear();
    this.#writes.clear();
    this.#contested.clear();
  }

  read(lane: number, offset: number, bytes: number, site: number): void {
    for (let word = offset >>> this.#shift; word <= (offset + bytes - 1) >>> this.#shift; word++) {
      const write = this.#writes.unordered(word, lane);
      if (write >= 0) throw this.#race(word, 'written', this.#writes, write, 'read', lane, site)();
      const contest = this.#contested.size > 0 && this.#contested.get(word);
      if (contest) throw readAfterAll(contest(), site);
      this.#reads.add(word, lane, site);
    }
  }

  write(lane: number, offset: number, bytes: number, site: number, changed: boolean, component: boolean): void {
    if (component) this.#componentSites.add(site);
    for (let word = offset >>> this.#shift; word <= (offset + bytes - 1) >>> this.#shift; word++) {
      const read = this.#reads.unordered(word, lane);
      if (read >= 0) throw this.#race(word, 'read', this.#reads, read, 'written', lane, site)();
      const write = this.#writes.unordered(word, lane);
      if (write >= 0)
        this.#contest(word, changed, this.#race(word, 'written', this.#writes, write, 'written', lane, site));
      this.#writes.add(word, lane, site);
    }
  }

  #contest(word: number, changed: boolean, race: () => Finding): void {
    if (changed) throw race();
    const read = this.#reads.any(word);
    if (read >= 0) throw readAfterAll(race(), this.#reads.recall(read).site);
    this.state.forgive('sameValueRaces', race);
    this.#contested.set(word, race);
  }

  #race(word: number, before: string, log: AccessLog, record: number, now: string, lane: number, site: number) {
    const { state, variable } = this;
    const [first, second] = [log.recall(record), state.invocation(lane)];
    const fix = FIXES[Math.floor(first.invocation / state.width) === state.workgroup ? this.#space : 'workgroups'];
    return () => {
      const whole = [first.site, site].some((at) => this.#componentSites.has(at));
      const path = pathTo(variable.type, word << this.#shift);
      const message = [
        `Race on ${variable.name}${whole ? path.replace(/\.[xyzw]$/, '') : path} in ${this.#space} memory:`,
        `${before} on line {0} by ${state.describe(first.invocation)},`,
        `and ${now} on line {1} by ${state.describe(second)}. ${fix}`,
        ...(whole ? ['A write to one component of a vector is a write to all of it.'] : []),
      ];
      return new Finding('race', message.join(' '), [spanAt(first.site), spanAt(site)]);
    };
  }
}

function readAfterAll({ message, spans }: Finding, site: number): Finding {
  return new Finding('race', `${message} The bits are equal, but line {2} reads them.`, [...spans, spanAt(site)]);
}
