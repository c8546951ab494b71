// Searches a kernel's settings for the one that is fastest over some shapes, by the geometric mean.
//
// Each setting passes the quick checks, and is then timed against the leader so far. The best few are timed again
// against the manifest's present setting, in several processes. The winner must pass the full check, or it drops out and
// the choice is made again.

import type { Defines, KernelInfo, Shape } from '../../src/kernel/info.js';
import { runContests } from './baseline.js';
import { type Entry, flopsOf, gigaRate, shapeLabel } from './comparison.js';
import { calmRatio, geometricMean, type Interval } from './interval.js';
import type { IsolatedBench } from './isolated-bench.js';
import { summarize } from './measure.js';
import { entryOf } from './plan.js';
import { type SettingsSpace, settingLabel } from './settings-space.js';

/** `failed`: it does not compile, or is wrong. `skipped`: it does not take a shape. */
export interface Refusal {
  status: 'failed' | 'skipped' | 'unavailable';
  why: string;
}

export interface SettingsTuner {
  seed: number;
  shapes: readonly Shape[];
  bench: Pick<IsolatedBench, 'run' | 'close'>;
  /** The kernel, built for timing, if it passes the quick checks. */
  admit(setting: Defines): Promise<KernelInfo | Refusal>;
  checkInFull(setting: Defines): Promise<Refusal | undefined>;
  /** Whether no further setting may start. */
  isOver(): boolean;
  onProgress?(doing: string): void;
  /** Hears of each setting as it is timed or refused. */
  onOutcome?(setting: Defines, outcome: number[] | Refusal): void;
}

export interface TimedSetting {
  setting: Defines;
  kernel: KernelInfo;
  /** On each shape. */
  gflops: number[];
  /** Its speed as a multiple of that of the first setting to be timed. */
  score: number;
  /** On each shape, its speed as a multiple of the present setting's. */
  speeds?: Interval[];
}

const SECONDS = 0.1;
const FINALISTS = 3;
/** A finalist must be faster by the first beyond the noise on some shape, or by the second on a machine too noisy to tell. */
const GAINS = { least: 1.02, plain: 1.1 };

const gainOf = ({ speeds = [] }: TimedSetting) => geometricMean(speeds.map(({ ratio }) => ratio));

function beatsPresent(one: TimedSetting): boolean {
  return gainOf(one) >= (one.speeds?.some(({ least }) => least > 1) ? GAINS.least : GAINS.plain);
}

class Search {
  readonly refused: ({ setting: Defines } & Refusal)[] = [];
  /** The fastest first. */
  #ranking: TimedSetting[] = [];
  tried = 0;

  constructor(
    private readonly space: SettingsSpace,
    private readonly tuner: SettingsTuner,
  ) {}

  async explore(): Promise<void> {
    const { space, tuner } = this;
    do {
      const setting = space.next(this.#ranking[0]?.setting);
      if (!setting) return;
      this.tried++;
      tuner.onProgress?.(`trying ${this.tried} of ${space.size}: ${settingLabel(setting)}`);
      const kernel = await tuner.admit(setting);
      if ('why' in kernel) this.#refuse(setting, kernel);
      else await this.#time({ setting, kernel, gflops: [], score: 1 });
    } while (!tuner.isOver());
  }

  async choose(): Promise<TimedSetting | undefined> {
    while (this.#ranking.length > 0) {
      const place = this.#ranking.findIndex(({ setting }) => setting === this.space.present);
      const finalists = this.#ranking.slice(0, Math.max(0, Math.min(place, FINALISTS)));
      const unconfirmed = finalists.filter(({ speeds }) => !speeds);
      if (unconfirmed.length > 0) {
        await this.#confirm(this.#ranking[place], unconfirmed);
        continue;
      }
      const [best] = finalists.filter(beatsPresent).sort((left, right) => gainOf(right) - gainOf(left));
      const chosen = best ?? this.#ranking[Math.max(0, place)];
      const refusal = await this.tuner.checkInFull(chosen.setting);
      if (!refusal) return place < 0 ? { ...chosen, speeds: undefined } : chosen;
      this.#refuse(chosen.setting, refusal);
    }
    return undefined;
  }

  #entryOf({ kernel, setting }: TimedSetting, shape: Shape): Entry {
    return { ...entryOf(kernel, shape), name: settingLabel(setting) };
  }

  #refuse(setting: Defines, { status, why }: Refusal, shape?: Shape): void {
    const refusal = { status, why: shape ? `at ${shapeLabel(shape)}: ${why}` : why };
    this.#ranking = this.#ranking.filter((one) => one.setting !== setting);
    this.refused.push({ setting, ...refusal });
    this.tuner.onOutcome?.(setting, refusal);
  }

  async #time(one: TimedSetting): Promise<void> {
    const { bench, seed, shapes } = this.tuner;
    const leader = this.#ranking.at(0);
    const [gflops, ratios]: number[][] = [[], []];
    for (const shape of shapes) {
      const entries = (leader ? [one, leader] : [one]).map((each) => this.#entryOf(each, shape));
      const [own, other = own] = await bench.run({ entries, seed, seconds: SECONDS });
      if (own.status !== 'timed') return this.#refuse(one.setting, own, shape);
      if (other.status !== 'timed') {
        if (leader) this.#refuse(leader.setting, other, shape);
        return this.#time(one);
      }
      gflops.push(gigaRate(flopsOf(shape), summarize(own.ms).median));
      ratios.push(calmRatio(own.ms.map((ms, round) => [ms, other.ms[round]])));
    }
    this.#ranking.push({ ...one, gflops, score: (leader?.score ?? 1) * geometricMean(ratios) });
    this.#ranking.sort((left, right) => right.score - left.score);
    this.tuner.onOutcome?.(one.setting, gflops);
  }

  /** Each finalist then has its speeds or is refused, unless the present setting is. */
  async #confirm(present: TimedSetting, finalists: readonly TimedSetting[]): Promise<void> {
    const { bench, shapes } = this.tuner;
    const all = [present, ...finalists];
    const entries = all.map((one) => shapes.map((shape) => this.#entryOf(one, shape)));
    const contests = entries[0].map((base, at) => ({ base, rivals: entries.slice(1).map((own) => own[at]) }));
    const { speeds, dropped } = await runContests(bench, contests, { ...this.tuner, seconds: SECONDS });
    for (const [index, one] of all.entries()) {
      const [lapse] = [...dropped].filter(([entry]) => entries[index].includes(entry));
      if (lapse) this.#refuse(one.setting, lapse[1], lapse[0].shape);
      else if (index > 0) one.speeds = entries[index].flatMap((entry) => speeds.get(entry) ?? []);
    }
  }
}

/** There is no winner if no setting that was tried is right on every shape. */
export async function tuneSettings(space: SettingsSpace, tuner: SettingsTuner) {
  const search = new Search(space, tuner);
  await search.explore();
  const winner = await search.choose();
  return { winner, tried: search.tried, refused: search.refused };
}
