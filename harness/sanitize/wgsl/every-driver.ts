// Runs a sanitized case as every driver might. The first run gives the usual results, and notes which of WGSL's
// freedoms could have changed one. Only those are then taken, one to a run, so most cases run once.

import type { SourcePlace } from '../../../src/errors.js';
import type { Case } from '../../model/case.js';
import type { Observation, Trial, Variant } from '../../model/subject.js';
import type { Fault } from '../../model/verdict.js';
import { Driver, type DriverOptions, type Site } from './driver.js';
import { FREEDOMS, type Freedom } from './freedoms.js';

/** The lines that are tried alone, in search of the one to blame. */
const MOST_SUSPECTS = 8;

/** Exact data are for finding races and stray indices, on shapes that are too large to run many times. */
const isWatchful = ({ traits }: Case) => (traits.data ?? 'exact') !== 'exact';

/** How many runs a sanitized case may need time for. */
export const driverRunsOf = (testCase: Case): number => (isWatchful(testCase) ? FREEDOMS.length : 1);

function sameResults(first: Observation, other: Observation): boolean {
  const isSame = ([name, { values }]: [string, Observation['outputs'][string]]) => {
    const others = other.outputs[name]?.values;
    return (
      others !== undefined && values.every((value, cell) => value === others[cell] || Object.is(value, others[cell]))
    );
  };
  return other.faults.length === 0 && Object.entries(first.outputs).every(isSame);
}

function variantOf(freedom: Freedom, { place, operation }: Site, seen: Observation): Variant {
  const what = operation.name === 'conversion' ? 'a conversion' : operation.name;
  const message = freedom.explain(`${what} on line ${place.line}`, operation);
  const blame: Fault = { kind: 'portability', message, places: [place] };
  return {
    ...seen,
    faults: seen.faults.map((fault) => ({ ...blame, message: `${fault.message} The cause: ${message}` })),
    blame,
    variants: undefined,
    warning: freedom.warning ? { name: freedom.warning, message, places: [place] } : undefined,
  };
}

/** `prepare` stages the case on a sanitizer with that driver. Warnings are only for the places that the user `owns`. */
export async function underEveryDriver(
  testCase: Case,
  prepare: (driver: Driver) => Trial | Promise<Trial>,
  owns: (place: SourcePlace) => boolean = () => true,
): Promise<Trial> {
  const usual = new Driver({ watchful: isWatchful(testCase) });
  const trial = await prepare(usual);

  async function runWith(options: Omit<DriverOptions, 'watchful'>): Promise<Observation> {
    const other = await prepare(new Driver({ watchful: true, ...options }));
    return other.run().finally(() => other.dispose());
  }

  /** The first line that changes the results by itself. Another line's value may be discarded. */
  async function culpritOf(freedom: Freedom, sites: Site[], first: Observation): Promise<Site> {
    if (freedom.commonplace || sites.length === 1) return sites[0];
    for (const only of sites.slice(0, MOST_SUSPECTS))
      if (!sameResults(first, await runWith({ takes: freedom, only }))) return only;
    return sites[MOST_SUSPECTS] ?? sites[0];
  }

  async function run(): Promise<Observation> {
    const first = await trial.run();
    if (first.faults.length > 0) return first;
    const variants = [...(first.variants ?? [])];
    for (const freedom of Object.keys(first.outputs).length > 0 ? FREEDOMS : []) {
      const sites = (usual.met.get(freedom) ?? []).filter(({ place }) => !freedom.warning || owns(place));
      const seen = sites.length > 0 ? await runWith({ takes: freedom }) : first;
      if (seen === first || sameResults(first, seen)) continue;
      variants.push(variantOf(freedom, await culpritOf(freedom, sites, first), seen));
    }
    const own = usual.warnings.filter(({ places = [] }) => owns(places[0]));
    const warnings = [...(first.warnings ?? []), ...own];
    return { ...first, variants, warnings: warnings.length > 0 ? warnings : undefined };
  }

  return { ...trial, run };
}
