// Chooses how each field of the decoded operands is drawn, for one family of data.
//
// - Exact data start with every integer over its whole range and every float a small multiple of a power of two. While
//   a sum would need more bits than the accumulator has, fields are narrowed, in a random order, so that other cases
//   keep other fields whole. A field that is only an index is never narrowed.
// - All other data have every integer and every narrow code.
// - The fields that scale an operand (estimate.ts) bring its values to an everyday size, or spread its lanes over many
//   sizes. They stop where a sum, or a product of some of a term's factors, could overflow.

import { clamp } from '../../../../src/integers.js';
import type { Scope } from '../../../../src/manifest/expression.js';
import { decodedSides, type Side, type Storage } from '../../../../src/manifest/fields/storage.js';
import { createRandom, type Random } from '../../../../src/tensor/random.js';
import type { Formula } from '../../../model/problem.js';
import { FORMATS, lowestBit, powerBelow } from '../../../reference/formats.js';
import {
  divisorsIn,
  type Estimate,
  estimateOf,
  estimateSide,
  loadOf,
  nominalScope,
  scalesOf,
  tableIndices,
} from './estimate.js';
import { FieldDomain, type FieldDraw } from './field-domain.js';

/** A decoded value is brought to about this size. */
const EVERYDAY = 8;

/** The most multiples of its unit that a float has on exact data. */
const EXACT_FLOAT_CAP = 3;

/** A table whose entries span more than this many quanta is read only at its simplest entries, once room is short. */
const SIMPLE_TABLE_LOAD = 2 ** 12;

function simpleEntries(values: readonly number[]) {
  const estimate = estimateOf(values);
  return (value: number) => loadOf(estimate) <= SIMPLE_TABLE_LOAD || estimate.largest <= 256 * lowestBit(value);
}

function leastEntries(values: readonly number[]) {
  const least = values.reduce((smallest, value) => Math.min(smallest, Math.abs(value) || Infinity), Infinity);
  return (value: number) => Math.abs(value) <= least;
}

export class FieldPlan {
  readonly sides: Side[];
  readonly #domains = new Map<string, FieldDomain>();
  readonly #draws = new Map<string, FieldDraw>();
  /** For a table that is read at only some of its entries. */
  readonly #entries = new Map<string, readonly number[]>();

  constructor(
    private readonly formula: Formula,
    private readonly storage: Storage,
    private readonly scope: Scope,
    private readonly random: Random,
  ) {
    this.sides = decodedSides(storage);
    const divisors = divisorsIn(storage);
    for (const [name, field] of Object.entries(storage.fields)) {
      if (field.values || field.is !== undefined) continue;
      const domain = new FieldDomain(field, scope, random, divisors.includes(name));
      this.#domains.set(name, domain);
      this.#draws.set(name, domain.whole());
    }
  }

  get draws(): ReadonlyMap<string, FieldDraw> {
    return this.#draws;
  }

  /** The field's allowed value that is nearest. */
  fit(name: string, value: number): number {
    return this.#domains.get(name)?.fit(value) ?? value;
  }

  estimate(side: Side, seen?: Set<string>): Estimate {
    return estimateSide(this.storage, side, this.scope, (name) => {
      seen?.add(name);
      return this.#draws.get(name) ?? estimateOf(this.#entries.get(name) ?? this.storage.fields[name].values ?? []);
    });
  }

  /** Of one product of the decoded operands. */
  get product(): Estimate {
    return this.sides
      .map((side) => this.estimate(side))
      .reduce(
        (left, right) => ({
          largest: left.largest * right.largest,
          quantum: left.quantum * right.quantum,
          ceiling: left.ceiling * right.ceiling,
        }),
        estimateOf([1]),
      );
  }

  /** The drawn fields whose values count, and are not mere indices. */
  #valued(sides = this.sides): [string, FieldDomain][] {
    const seen = new Set<string>();
    for (const side of sides) this.estimate(side, seen);
    return [...this.#domains].filter(([name]) => seen.has(name));
  }

  /** The narrowest type that the kernel may hold a decoded value in. */
  #held(side: Side) {
    return FORMATS[this.formula.operands[side].precision ?? this.formula.acc];
  }

  #scalesOf(side: Side): [string, FieldDomain][] {
    return [...this.#domains].filter(([name]) => scalesOf(this.storage, side).includes(name));
  }

  /** Reads each constant table only at the entries that are kept, if there are two or more. */
  #narrowTables(side: Side, keeperFor: (values: readonly number[]) => (value: number) => boolean): void {
    for (const [table, index] of tableIndices(this.storage, side)) {
      const [values = [], domain] = [this.storage.fields[table].values, this.#domains.get(index)];
      if (!domain) continue;
      const keeps = keeperFor(values);
      const isKept = (code: number) => code >= domain.least && code <= domain.greatest && keeps(values[code]);
      const codes = [...values.keys()].filter(isKept);
      if (codes.length < 2) continue;
      this.#entries.set(
        table,
        codes.map((code) => values[code]),
      );
      this.#draws.set(index, { ...estimateOf(codes), lane: () => () => this.random.pick(codes) });
    }
  }

  /** A product may take `room` quanta, and is to stay below `finite`. */
  exact(room: number, finite: number): this {
    const valued = this.random.shuffle(this.#valued());
    const caps = new Map<string, number>();
    const narrow = (name: string, domain: FieldDomain, cap: number) => {
      caps.set(name, cap);
      this.#draws.set(name, domain.exact(cap));
    };
    for (const [name, domain] of valued) {
      if (domain.format.integer) caps.set(name, domain.reach);
      // e2m1's every code is a small multiple of a half.
      else if (loadOf(domain.whole()) <= 16) caps.set(name, 4);
      else narrow(name, domain, EXACT_FLOAT_CAP);
    }
    const unscaled = this.sides.every((side) => this.#scalesOf(side).length === 0);
    const fits = () =>
      loadOf(this.product) <= room &&
      (!unscaled || this.product.largest <= finite) &&
      this.sides.every((side) => loadOf(this.estimate(side)) < 2 ** this.#held(side).precision);
    for (const side of fits() ? [] : this.sides) this.#narrowTables(side, simpleEntries);
    for (const [name, domain] of valued) {
      for (let cap = caps.get(name) ?? 1; cap > 1 && !fits(); ) {
        cap = Math.floor(cap / 2);
        narrow(name, domain, cap);
      }
    }
    for (const side of this.sides) {
      const { largest, quantum } = this.estimate(side);
      const wanted = powerBelow(Math.min(EVERYDAY, finite ** (1 / this.sides.length)) / largest);
      const scales = this.#scalesOf(side);
      // No scale, and no product of the two operands' quanta, may be subnormal.
      const leastQuantum = this.#held(side).smallestNormal ** (1 / 2);
      const least = Math.max(leastQuantum / quantum, ...scales.map(([, { format }]) => format.smallestNormal));
      for (const [name, domain] of scales)
        this.#draws.set(name, domain.exact(caps.get(name) ?? 1, clamp(wanted, Math.min(least, 1), 1)));
    }
    return this;
  }

  /** Integer codes at the ends of their ranges. */
  extremes(): this {
    for (const [name, domain] of this.#valued()) if (domain.format.integer) this.#draws.set(name, domain.extremes());
    return this;
  }

  /** Codes of the least magnitudes, beside which even the greatest scale stays finite. */
  leastCodes(sides = this.sides): this {
    for (const [name, domain] of this.#valued(sides)) this.#draws.set(name, domain.exact(1, 1 / 2));
    for (const side of sides) this.#narrowTables(side, leastEntries);
    return this;
  }

  /** The side with its least codes, and scales that bring its values as near to `wanted` as normal numbers can. */
  sized(side: Side, wanted: number): Estimate {
    this.leastCodes([side]);
    const factor = wanted / this.estimate(side).largest / 2;
    for (const [name, domain] of this.#scalesOf(side)) {
      const least = Math.max(domain.format.smallestNormal, this.#held(side).smallestNormal * 2 ** 4);
      this.#draws.set(name, domain.exact(1, Math.max(least, powerBelow(factor))));
    }
    return this.estimate(side);
  }

  /** Readies the side to show one field's codes, and gives its estimate for a code of 1. Its other codes may be `whole`. */
  around(side: Side, name: string, whole: boolean): Estimate {
    for (const [table, index] of tableIndices(this.storage, side)) {
      const domain = this.#domains.get(index);
      this.#entries.delete(table);
      if (domain) this.#draws.set(index, domain.whole());
    }
    for (const [other, domain] of this.#valued([side]))
      this.#draws.set(other, loadOf(domain.whole()) <= 16 || domain.format.integer ? domain.whole() : domain.exact(1));
    if (!whole) this.leastCodes([side]);
    // A scale of another term would drown this one's.
    const scales = scalesOf(this.storage, side);
    for (const other of scales.includes(name) ? scales : [])
      this.hold(other, () => this.fit(other, 0), this.fit(other, 0));
    this.hold(name, () => 1);
    const { largest, ...rest } = this.estimate(side);
    return { ...rest, largest: largest || 1 };
  }

  /** The field takes these values, which estimates count as `size`. */
  hold(name: string, draw: () => number, size = 1): void {
    this.#draws.set(name, { ...estimateOf([size]), lane: () => draw });
  }

  /**
   * Each lane's scales take an exponent from `spread`, given the least that their type has, the one that gives everyday
   * values, and the greatest at which a product stays below `finite` and its factors' products below `ceiling`.
   */
  scaled(
    finite: number,
    ceiling: number,
    spread: (least: number, everyday: number, greatest: number) => [number, number],
  ): this {
    const share = (limit: number) => limit ** (1 / this.sides.length);
    for (const side of this.sides) {
      const scales = this.#scalesOf(side);
      for (const [name, domain] of scales)
        this.#draws.set(
          name,
          domain.scaled(() => 0, 0),
        );
      const atOne = this.estimate(side);
      const forValues = Math.min(share(finite), this.#held(side).greatest) / atOne.largest;
      // A ceiling counts only factors above 1, so no scale below 1 can lower it.
      const greatest = Math.floor(Math.log2(Math.min(forValues, Math.max(1, share(ceiling) / atOne.ceiling))));
      const everyday = Math.min(greatest, Math.floor(Math.log2(EVERYDAY / atOne.largest)));
      for (const [name, domain] of scales) {
        const [least, top] = domain.exponents;
        const normal = Math.min(greatest, Math.log2(domain.format.smallestNormal) + 3);
        const [low, high] = spread(least, Math.max(everyday, normal), Math.min(greatest, top + 1));
        // The ends are where decoders go wrong.
        const exponentOf = () => {
          const chance = this.random.uniform();
          if (chance < 0.15) return high;
          return this.random.integer(low, chance < 0.4 ? Math.min(high, low + domain.format.precision + 1) : high);
        };
        this.#draws.set(name, domain.scaled(exponentOf, high));
      }
    }
    return this;
  }
}

const leastLoads = new WeakMap<Storage, number>();

/** The fewest quanta that one product of the decoded operands takes, with every field narrowed. */
export function leastLoad(formula: Formula): number {
  const { storage } = formula;
  if (!storage) return 1;
  const narrowest = () => new FieldPlan(formula, storage, nominalScope(storage), createRandom(0)).exact(0, Infinity);
  const load = leastLoads.get(storage) ?? loadOf(narrowest().product);
  leastLoads.set(storage, load);
  // Where no data are exact, as with a division by 127, thinning them would gain nothing.
  return load < 2 ** FORMATS[formula.acc].precision ? load : 1;
}
