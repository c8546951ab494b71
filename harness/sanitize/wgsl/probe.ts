// A cheap look at what a shader does on a shape: a few invocations of a few workgroups, with every loop cut short.
//
// A probe always ends, and soon, so a plan can make many. It proves nothing, since a loop that is cut short may leave a
// wrong index behind. It only tells which cases, and which workgroups, are worth a whole run.

import { type BlankLaunch, BlankRun, type Contents, countOf } from './blank-run.js';
import type { Held, Watcher } from './dispatch-state.js';
import { Finding } from './findings.js';
import type { Lanes } from './lanes.js';
import type { Shader } from './shader.js';
import type { Access, SharedVariable } from './shared-variable.js';

/** The third turn of a loop reuses the first of two staging buffers. */
export const ENOUGH_TURNS = 3;

/** An inner loop may advance an outer one, so the first loops of a workgroup get more turns than they need. */
const SPARE_TURNS = 150;
const MOST_TURNS = 20_000;

/** Something that a shader did, and that some sanitized case should therefore do. */
export interface Feat {
  /** A load or store was reached, a loop turned again, two workgroups wrote one word, or an index seemed to stray. */
  kind: 'access' | 'turns' | 'meeting' | 'fault';
  /** The same on every shape. */
  key: string;
  /** What a report says if no case can afford it. Absent if it is merely good to have. */
  duty?: string;
  /** The launch, and the offset in its source. */
  launch: number;
  site: number;
}

class Exhausted extends Error {}

const places = new WeakMap<Shader, Int32Array>();

/** For each offset in the source, a number that stays the same when other sizes are baked in: digits do not count. */
function placesIn(shader: Shader): Int32Array {
  let count = 0;
  const known =
    places.get(shader) ??
    Int32Array.from(shader.source.split(''), (char) => (char >= '0' && char <= '9' ? count : count++));
  places.set(shader, known);
  return known;
}

class Prober implements Watcher {
  readonly feats = new Map<string, Omit<Feat, 'key' | 'launch'>>();
  /** Those that wrote a word which another had written, each with that other, and those that stopped at a fault. */
  readonly suspects: number[][] = [];
  readonly #reached = new Set<number>();
  readonly #writers = new Map<SharedVariable, Map<number, number>>();
  #workgroup = 0;
  #turns = 0;

  constructor(
    private readonly run: BlankRun,
    private readonly enough: number,
    private readonly spare: number,
  ) {}

  /** The turns that it took. */
  probe(workgroup: number, lanes: Lanes): number {
    const { state } = this.run.shader;
    this.#workgroup = workgroup;
    this.#turns = 0;
    try {
      this.run.workgroup(workgroup, this, lanes);
    } catch (error) {
      if (error instanceof Finding) state.excusable = error;
      else if (!(error instanceof Exhausted)) throw error;
    }
    if (state.excusable) {
      this.#record('fault', state.excusable.spans[0].start);
      this.suspects.push([workgroup]);
    }
    state.excusable = undefined;
    return this.#turns;
  }

  turned(site: number, turns: number, { barrier, store }: Held): boolean {
    const shares = barrier || store;
    if (++this.#turns > MOST_TURNS) throw new Exhausted();
    if (turns === 2 || turns === ENOUGH_TURNS)
      this.#record('turns', site, shares ? `${turns} turns of the loop` : undefined, turns);
    return turns < this.enough || (!shares && this.#turns < this.spare);
  }

  touched(variable: SharedVariable, { site, offsets }: Access, lanes: Lanes, writing: boolean): void {
    if (!this.#reached.has(site)) this.#record('access', site);
    this.#reached.add(site);
    if (!writing || variable.space !== 'storage') return;
    const writers = this.#writers.get(variable) ?? new Map<number, number>();
    this.#writers.set(variable, writers);
    for (const lane of lanes) {
      const other = writers.get(offsets[lane]) ?? this.#workgroup;
      writers.set(offsets[lane], this.#workgroup);
      if (other === this.#workgroup) continue;
      this.#record('meeting', site, 'two workgroups that write the same place');
      this.suspects.push([other, this.#workgroup]);
    }
  }

  #record(kind: Feat['kind'], site: number, duty?: string, turns = 0): void {
    const key = `${kind} ${turns} ${placesIn(this.run.shader)[site]}`;
    if (!this.feats.get(key)?.duty) this.feats.set(key, { kind, site, duty });
  }
}

/** The first workgroup, its neighbour on each axis, and the last. */
export function cornersOf(launch: BlankLaunch): number[] {
  const [x, y] = launch.grid;
  const count = countOf(launch);
  return [...new Set([0, count - 1, 1, x, x * y])].filter((index) => index >= 0 && index < count);
}

/** Nothing, if the interpreter cannot run a shader. A judged case then says so. */
export function featsOf(launches: readonly BlankLaunch[]): Feat[] {
  const contents: Contents = new Map();
  try {
    return launches.flatMap((launch, index) => {
      const run = new BlankRun(launch, contents, {});
      const { width } = run.shader.state;
      const lanes = Int32Array.from(new Set([0, width >> 1, width - 1]));
      const prober = new Prober(run, ENOUGH_TURNS, SPARE_TURNS);
      for (const workgroup of cornersOf(launch)) prober.probe(workgroup, lanes);
      return [...prober.feats].map(([key, feat]) => ({ ...feat, key: `${index} ${key}`, launch: index }));
    });
  } catch {
    return [];
  }
}

/** Among the candidates, as far as `turns` go: the workgroups that meet on a word, and those that seem to go astray. */
export function suspectsAmong(candidates: readonly number[], run: BlankRun, turns: number): number[][] {
  const prober = new Prober(run, 1, 0);
  const first = Int32Array.of(0);
  let left = turns;
  for (const workgroup of candidates) {
    left -= 4 + prober.probe(workgroup, first);
    if (left < 0 || prober.suspects.length >= 2) break;
  }
  return prober.suspects.slice(0, 2);
}
