// The settings that a manifest's `tune` allows, and the order in which to try them. There may be too many to list.

import type { Defines } from '../../src/kernel/info.js';
import { createRandom, type Random } from '../../src/tensor/random.js';

export type TunedValues = Readonly<Record<string, readonly Defines[string][]>>;

export const settingLabel = (setting: Defines): string =>
  Object.entries(setting)
    .map((pair) => pair.join('='))
    .join(' ');

export class SettingsSpace {
  /** The manifest's own values. They are a setting even if the lists lack them. */
  readonly present: Defines;
  readonly size: number;
  readonly #lists: [name: string, values: Defines[string][]][];
  readonly #taken = new Set<string>();
  readonly #random: Random;

  constructor(tune: TunedValues, defines: Defines, seed: number) {
    this.#lists = Object.entries(tune).map(([name, values]) => [
      name,
      [...new Map(values.map((value) => [String(value), value])).values()],
    ]);
    this.present = Object.fromEntries(this.#lists.map(([name]) => [name, defines[name]]));
    this.size = this.#lists.reduce((size, [, { length }]) => size * length, 1) + Number(!this.#isListed(this.present));
    this.#random = createRandom(seed, 'settings');
  }

  /** Each setting once: the present one, then those one define away from the leader, nearest first, then any. */
  next(leader = this.present): Defines | undefined {
    if (this.#taken.size >= this.size) return undefined;
    const isNew = (setting: Defines) => !this.#taken.has(settingLabel(setting));
    let setting = [this.present, ...this.around(leader)].find(isNew);
    while (!setting || !isNew(setting))
      setting = Object.fromEntries(this.#lists.map(([name, values]) => [name, this.#random.pick(values)]));
    this.#taken.add(settingLabel(setting));
    return setting;
  }

  /** The listed settings that differ from this one in one define. */
  around(setting: Defines): Defines[] {
    const moves = this.#lists.flatMap(([name, values]) => {
      const at = values.map(String).indexOf(String(setting[name]));
      return values.map((value, index) => ({ to: { ...setting, [name]: value }, distance: Math.abs(index - at) }));
    });
    return moves
      .filter(({ to, distance }) => distance > 0 && this.#isListed(to))
      .sort((left, right) => left.distance - right.distance)
      .map(({ to }) => to);
  }

  #isListed(setting: Defines): boolean {
    return this.#lists.every(([name, values]) => values.map(String).includes(String(setting[name])));
  }
}
