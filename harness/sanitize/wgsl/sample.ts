// Interprets a telling sample of the workgroups of a large dispatch, for races and stray indices alone.
//
// A probe of many workgroups first finds those that touch the same cells. They run whole, then the corners of the grid,
// then its edges and their neighbours as far as the budget goes. The budget counts accesses, so a sample is always the same.

import { range } from '../../../src/integers.js';
import { scalarOf } from '../../../src/wgsl/language/types.js';
import { type BlankBuffer, type BlankLaunch, BlankRun, type Contents, countOf } from './blank-run.js';
import type { Watcher } from './dispatch-state.js';
import { type Excuses, Finding } from './findings.js';
import { cornersOf, suspectsAmong } from './probe.js';

/** Accesses to shared memory, after which a launch takes no optional workgroup. */
const ACCESSES = 2 ** 14;
/** A persistent workgroup could work through all of the output, so past both of these it is left. */
const PERSISTENT = { turns: 8, accesses: 2 ** 17 };
/** One that waits for a workgroup outside the sample would never end. */
const MOST_ATOMICS = 2 ** 18;
const PROBED = { workgroups: 256, turns: 3000 };

class Abandoned extends Error {}

/** The edges of each axis with their neighbours, the middle, and the last few, where a folded grid has its surplus. */
function edgesOf(launch: BlankLaunch): number[] {
  const [xs, ys, zs] = launch.grid.map((side) =>
    [side - 1, 0, side - 2, 1, side >> 1].filter((at) => at >= 0 && at < side),
  );
  const [width, height] = launch.grid;
  const last = range(Math.min(countOf(launch), 4)).map((back) => countOf(launch) - 1 - back);
  return [...last, ...zs.flatMap((z) => ys.flatMap((y) => xs.map((x) => x + width * (y + height * z))))];
}

/** A run from each end of the grid, where bands and folds are incomplete, and each power of two between. */
function probedOf(launch: BlankLaunch): number[] {
  const count = countOf(launch);
  const ends = range(Math.min(count, PROBED.workgroups)).flatMap((at) => [count - 1 - at, at]);
  const powers = range(32).map((power) => 2 ** power);
  return [...new Set([...cornersOf(launch), ...edgesOf(launch), ...powers.filter((at) => at < count), ...ends])];
}

/** `partial` has the buffers of which earlier launches wrote only a sample. */
function sampleOne(launch: BlankLaunch, contents: Contents, partial: Set<BlankBuffer>, excuses?: Excuses) {
  const copy: Contents = new Map([...contents].map(([buffer, words]) => [buffer, new Map(words)]));
  const suspects = suspectsAmong(probedOf(launch), new BlankRun(launch, copy, excuses), PROBED.turns);
  const needed = new Set([...suspects.flat(), ...cornersOf(launch)]);
  const run = new BlankRun(launch, contents, excuses);
  const written = new Set<BlankBuffer>();
  let [accesses, atStart, atomics, misled] = [0, 0, 0, false];
  const watcher: Watcher = {
    turned(_, turns, { store }) {
      if (atomics > MOST_ATOMICS) throw new Abandoned();
      if (store && turns > PERSISTENT.turns && accesses - atStart > PERSISTENT.accesses) throw new Abandoned();
      return true;
    },
    touched(variable, { type }, lanes, writing) {
      accesses += lanes.length;
      if (type.kind === 'atomic') atomics++;
      const buffer = run.buffers.get(variable);
      if (buffer && writing) written.add(buffer);
      // An integer that an earlier launch left unwritten may be an index, and then no finding can be trusted.
      else if (buffer && partial.has(buffer)) misled ||= !scalarOf(type)?.startsWith('f');
    },
  };
  const workgroups = [...new Set([...needed, ...edgesOf(launch)])];
  let finding: Finding | undefined;
  let done = 0;
  for (const workgroup of workgroups) {
    if (finding || (accesses > ACCESSES && !needed.has(workgroup))) break;
    [atStart, atomics] = [accesses, 0];
    try {
      run.workgroup(workgroup, watcher);
      done++;
    } catch (error) {
      if (error instanceof Finding) finding = error;
      else if (!(error instanceof Abandoned)) throw error;
    }
  }
  if (done < countOf(launch)) for (const buffer of written) partial.add(buffer);
  return misled ? undefined : (finding ?? run.shader.state.excusable);
}

/** The first finding, or what else stopped the interpreter, and in which launch. */
export function runSample(
  launches: readonly BlankLaunch[],
  excuses?: Excuses,
): { index: number; cause: unknown } | undefined {
  const contents: Contents = new Map();
  const partial = new Set<BlankBuffer>();
  for (const [index, launch] of launches.entries()) {
    try {
      const cause = sampleOne(launch, contents, partial, excuses);
      if (cause) return { index, cause };
    } catch (cause) {
      return { index, cause };
    }
  }
  return undefined;
}
