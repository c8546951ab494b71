// The driver that the interpreter imitates in one run. The usual one gives IEEE results, and notes each line at which
// another could have differed. Each other driver takes one of those freedoms.

import type { SourcePlace } from '../../../src/errors.js';
import { describePlace, placeAt } from '../../../src/text/code-frame.js';
import { SHADER_FILE } from '../../../src/wgsl/device.js';
import type { Span } from '../../../src/wgsl/language/syntax.js';
import type { Warning } from '../../model/verdict.js';
import type { Locate } from './findings.js';
import { type Deviation, type FloatOperation, FREEDOMS, type Freedom } from './freedoms.js';
import { applyClosure, type Closure, type Register } from './lanes.js';

/** Where a freedom could change a result. */
export interface Site {
  place: SourcePlace;
  operation: FloatOperation;
}

export interface DriverOptions {
  /** Whether float operations are watched at all, which slows them. */
  watchful: boolean;
  /** The freedom that it takes: everywhere, or on the line of `only`. */
  takes?: Freedom;
  only?: Site;
}

const lineOf = ({ file, line }: SourcePlace) => describePlace({ file, line });

export class Driver {
  /** For each freedom, one site on each line, in the order in which they were met. */
  readonly met = new Map<Freedom, Site[]>();
  readonly warnings: Warning[] = [];
  #source = '';
  #locate: Locate = (place) => place;
  readonly #places = new Map<number, SourcePlace>();

  constructor(readonly options: DriverOptions) {}

  /** Before each dispatch. */
  enter(source: string, locate: Locate): this {
    this.#source = source;
    this.#locate = locate;
    this.#places.clear();
    return this;
  }

  placeOf({ start }: Span): SourcePlace {
    const place = this.#places.get(start) ?? this.#locate(placeAt(SHADER_FILE, this.#source, start));
    this.#places.set(start, place);
    return place;
  }

  /** Notes that the freedom could change this operation's result, and says whether it does. */
  meet(freedom: Freedom, operation: FloatOperation): boolean {
    const { takes, only } = this.options;
    const place = this.placeOf(operation.span);
    if (takes) return !only || lineOf(only.place) === lineOf(place);
    const sites = this.met.get(freedom) ?? [];
    if (!sites.some((site) => site.place.line === place.line && site.place.file === place.file))
      this.met.set(freedom, [...sites, { place, operation }]);
    return false;
  }
}

/** Like `applyClosure`, but the driver has its say on each result. */
export function floatClosure(
  state: { driver?: Driver },
  operation: FloatOperation,
  out: Register,
  operands: Register[],
): Closure {
  const operate = applyClosure(operation.usual, out, operands);
  const [a, b = a, c = a, d = a] = operands;
  let choices: { freedom: Freedom; deviate: Deviation }[] | undefined;
  return (lanes) => {
    operate(lanes);
    const { driver } = state;
    if (!driver?.options.watchful) return;
    choices ??= FREEDOMS.flatMap((freedom) => {
      const deviate = freedom.deviationOf(operation);
      return deviate ? [{ freedom, deviate }] : [];
    });
    for (const { freedom, deviate } of choices) {
      if (freedom !== (driver.options.takes ?? freedom)) continue;
      let taken = false;
      for (let index = 0; index < lanes.length; index++) {
        const lane = lanes[index];
        const other = deviate(out[lane], a[lane], b[lane], c[lane], d[lane]);
        if (other === undefined) continue;
        taken ||= driver.meet(freedom, operation);
        if (!taken) break;
        out[lane] = other;
      }
    }
  };
}
