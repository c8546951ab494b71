// Interprets a small product on blank buffers, and keeps the traffic of the passes that do its multiplying.

import type { SourcePlace } from '../../../src/errors.js';
import { range } from '../../../src/integers.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { BlankRun, type Contents, countOf } from '../../sanitize/wgsl/blank-run.js';
import type { Counts } from '../profile.js';
import { multiplyAddsOf, type Product, sampleOf } from '../shapes.js';
import { greatestOf, sumOf } from '../tally.js';
import { type Pass, passesFor } from './launches.js';
import { Exhausted, NO_SUMS, type Site, Traffic } from './traffic.js';

const SAMPLE = { m: 32, n: 64, k: 128, work: 2 ** 18 };
/** Large enough for the pass that multiplies to outweigh one that packs or converts an operand. */
const SAMPLE_OF_PASSES = { ...SAMPLE, m: 128, n: 128 };
/** Past the first effort no further workgroup starts, and past the second the one at work is given up. */
const EFFORT = { enough: 2 ** 21, most: 2 ** 25 };
/** A large card has about 128 units, and each needs some 256 invocations at work to hide its waits for memory. */
export const CARD_INVOCATIONS = 2 ** 15;

/** Its sums are for each multiply-add of the product. */
export interface PlacedSite extends Site {
  place: SourcePlace;
}

export interface ShaderTally {
  product: Product;
  sites: PlacedSite[];
  /** The barrier that is passed most, and how many a workgroup passes for each step of k. */
  barriers: { place?: SourcePlace; perStep: number };
  loop?: SourcePlace;
  /** Where the workgroup's size is given. */
  entry: SourcePlace;
  pass?: string;
  invocations: number;
  workgroups: number;
}

const SUMS = Object.keys(NO_SUMS) as (keyof typeof NO_SUMS)[];

function watch(pass: Pass, contents: Contents) {
  const run = new BlankRun(pass.launch, contents, { overread: true, sameValueRaces: true });
  const traffic = new Traffic(run.shader.state, EFFORT.most, pass.ownLength);
  // Naming the lanes turns off the search for races, which zeros in place of real indices could mislead.
  const lanes = Int32Array.from(range(run.shader.state.width));
  let done = 0;
  try {
    // Workgroups that share out work through atomics are not alike, so they all run.
    for (; done < countOf(pass.launch) && (traffic.effort < EFFORT.enough || traffic.hasAtomics); done++) {
      traffic.forget();
      run.workgroup(done, traffic, lanes);
    }
  } catch (error) {
    throw error instanceof Exhausted ? new Error('one of its workgroups runs too long to be interpreted') : error;
  }
  const scale = countOf(pass.launch) / Math.max(done, 1);
  const bytes = scale * sumOf([...traffic.sites.values()], (site) => site.bytes);
  return { pass, traffic, scale, bytes, shader: run.shader };
}

function entryOf({ launch: { source, entry }, ownLength, placeAt }: Pass): SourcePlace {
  const start = source.search(new RegExp(`\\bfn\\s+${ownLength ? 'k_loop' : entry}\\b`));
  return placeAt(Math.max(0, ownLength ? start : source.lastIndexOf('@workgroup_size', start)));
}

export async function tallyShader(kernel: KernelInfo, product: Product): Promise<ShaderTally> {
  const whole = await passesFor(kernel, product);
  const sample = sampleOf(kernel, product, whole.length > 1 ? SAMPLE_OF_PASSES : SAMPLE);
  const contents: Contents = new Map();
  const all = (await passesFor(kernel, sample)).map((pass) => watch(pass, contents));
  const main = greatestOf(all, ({ bytes }) => bytes);
  // A pass that packs or adds up would weigh far more in the sample than in the product.
  const sites = all
    .filter(({ bytes }) => bytes >= 0.75 * main.bytes)
    .flatMap(({ pass, traffic, scale }) =>
      [...traffic.sites.values()].map((site) => {
        const placed = { ...site, place: pass.placeAt(site.offset) };
        // A fused kernel's loaders of one value read a whole vector for it.
        if (pass.ownLength && /^load_[ab]\b/.test(pass.launch.source.slice(site.offset)))
          placed.narrowLoads ||= site.laneLoads;
        for (const sum of SUMS) placed[sum] *= scale / multiplyAddsOf(sample);
        return placed;
      }),
    );
  const { pass, traffic, scale, shader } = main;
  const placeOfMost = (counts: Map<number, number>) => {
    const own = [...counts].filter(([offset]) => offset < (pass.ownLength ?? Infinity));
    return own.length > 0 ? pass.placeAt(greatestOf(own, ([, count]) => count)[0]) : undefined;
  };
  const passed = (sumOf([...traffic.barriers.values()], (count) => count) * scale) / countOf(pass.launch);
  // A fused kernel's launches vary with the shape, and the longest source has the k loop.
  const { launch } =
    kernel.abi === 'fused' ? greatestOf(whole, (one) => one.launch.source.length) : whole[all.indexOf(main)];
  return {
    product,
    sites,
    barriers: { place: placeOfMost(traffic.barriers), perStep: passed / sample.k },
    loop: placeOfMost(traffic.loops),
    entry: entryOf(pass),
    pass: pass.name,
    invocations: shader.state.width,
    workgroups: countOf(launch),
  };
}

export const sitesIn = ({ sites }: ShaderTally, space: string) => sites.filter((site) => site.space === space);

export const bytesRead = (sites: readonly Site[]) => sumOf(sites, ({ bytes, writes }) => (writes ? 0 : bytes));

/** The ratio of two sums over the sites, or `otherwise` if there is nothing to divide by. */
export function ratioOf(sites: readonly Site[], above: (typeof SUMS)[number], below: typeof above, otherwise = 0) {
  const divisor = sumOf(sites, (site) => site[below]);
  return divisor > 0 ? sumOf(sites, (site) => site[above]) / divisor : otherwise;
}

export function shaderCounts(tally: ShaderTally) {
  const { sites, barriers, invocations, workgroups } = tally;
  const [storage, shared] = [sitesIn(tally, 'storage'), sitesIn(tally, 'workgroup')];
  return {
    storageBytes: bytesRead(storage),
    workgroupBytes: bytesRead(shared),
    scalarLoads: sumOf(storage, ({ narrowLoads }) => narrowLoads),
    segments: ratioOf(storage, 'turns', 'accesses'),
    leastSegments: ratioOf(storage, 'leastTurns', 'accesses'),
    bankConflicts: ratioOf(shared, 'turns', 'leastTurns', 1),
    barriers: barriers.perStep,
    idleLanes: 1 - ratioOf(sites, 'activeLanes', 'allLanes', 1),
    invocations,
    workgroups,
    cardFill: Math.min(1, (invocations * workgroups) / CARD_INVOCATIONS),
  } satisfies Counts;
}
