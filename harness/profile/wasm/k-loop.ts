// Finds the k loop among the code that ran.
//
// Code is grouped by the innermost loop that holds it, or else by its function. The k loop is every group that runs a
// fair share of all instructions, with the loops inside those and the functions that they mostly call. So it does not
// matter how loops are nested, split or unrolled, and packing and the epilogue count only where they are costly.

import { groupBy } from '../../group-by.js';
import type { Stretch } from '../../sanitize/wasm/stretches.js';
import { greatestOf, sumOf } from '../tally.js';
import { type CountedModule, calleeOf, type Ran } from './counted-module.js';

const FAIR_SHARE = 0.08;

/** From a loop's first stretch to the last that jumps back to it. */
interface Loop {
  head: Stretch;
  end: number;
}

export interface HotLoop {
  ran: Ran[];
  /** The first stretch of the busiest loop in it. */
  head?: Ran;
  turns?: number;
}

const weightOf = ({ runs, stretch }: Ran) => runs * stretch.instructions.length;
const holds = ({ head, end }: Loop, { start }: Stretch) => head.start <= start && start <= end;

/** Outer loops come before those inside them. */
function loopsIn(stretches: readonly Stretch[]): Loop[] {
  const ends = new Map<Stretch, number>();
  for (const { start, next } of stretches) for (const head of next) if (head.start <= start) ends.set(head, start);
  return [...ends].map(([head, end]) => ({ head, end })).sort((a, b) => a.head.start - b.head.start);
}

function groupsOf(counted: CountedModule) {
  return groupBy(counted.ran, ({ owner }) => owner.index).flatMap((own) => {
    const [{ owner }] = own;
    const loops = loopsIn(counted.stretches[owner.index]);
    const loopOf = ({ stretch }: Ran) => loops.findLast((loop) => holds(loop, stretch));
    const groups = groupBy(own, (ran) => loopOf(ran)?.head.start ?? 'none');
    return groups.map((ran) => ({ ran, loop: loopOf(ran[0]), own, weight: sumOf(ran, weightOf) }));
  });
}

/** Adds the functions that have no loop and get most of their calls from the hot code. */
function addCallees(hot: Set<Ran>, groups: ReturnType<typeof groupsOf>): void {
  for (let before = 0; before < hot.size; ) {
    before = hot.size;
    for (const { ran, loop } of groups) {
      const [{ counted, owner, runs }] = ran;
      if (loop || hot.has(ran[0])) continue;
      const callsIn = (one: Ran) =>
        one.counted === counted ? one.stretch.instructions.filter((call) => calleeOf(call) === owner.index).length : 0;
      if (sumOf([...hot], (one) => one.runs * callsIn(one)) > runs / 2) for (const one of ran) hot.add(one);
    }
  }
}

export function kLoopOf(modules: readonly CountedModule[]): HotLoop {
  const groups = modules.flatMap(groupsOf).sort((a, b) => b.weight - a.weight);
  if (groups.length === 0) throw new Error('none of its code ran');
  const least = Math.min(groups[0].weight, FAIR_SHARE * sumOf(groups, ({ weight }) => weight));
  const busy = groups.filter(({ weight }) => weight >= least);
  const hot = new Set(
    busy.flatMap(({ ran, loop, own }) => (loop ? own.filter(({ stretch }) => holds(loop, stretch)) : ran)),
  );
  addCallees(hot, groups);
  const loops = groups.flatMap(({ ran, loop, own }) => {
    const head = ran.find((one) => one.stretch === loop?.head && hot.has(one));
    if (!loop || !head) return [];
    // A loop that tests at its top enters its first stretch once more than it turns.
    const staying = own.filter(({ stretch }) => head.stretch.next.includes(stretch) && holds(loop, stretch));
    return [{ head, turns: staying.length === 1 ? staying[0].runs : head.runs }];
  });
  return { ran: [...hot], ...(loops.length > 0 && greatestOf(loops, ({ turns }) => turns)) };
}
