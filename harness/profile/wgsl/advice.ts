// Advice on a shader. Each kind has a pair of kernels in docs/profiling.md whose speeds on a GPU bear it out.

import type { KernelInfo } from '../../../src/kernel/info.js';
import { bytesFor } from '../../../src/tensor/element-type.js';
import type { FusedWgslKernel } from '../../../src/wgsl/kernel.js';
import { type Advice, rounded } from '../profile.js';
import { greatestGroup, sumOf } from '../tally.js';
import { bytesRead, type PlacedSite, ratioOf, type ShaderTally, type shaderCounts, sitesIn } from './count.js';
import { SEGMENT_BYTES } from './traffic.js';

interface Facts {
  kernel: KernelInfo;
  tally: ShaderTally;
  counts: ReturnType<typeof shaderCounts>;
}

type Rule = (facts: Facts) => Advice | false;

/** A unit of a card does about this many multiply-adds in the time of one turn of its memory. */
const MULTIPLY_ADDS_IN_A_TURN = 128;

/** The sites of the line and variable with the most of that amount. */
const worstLine = (sites: readonly PlacedSite[], amountOf: (site: PlacedSite) => number) =>
  greatestGroup(sites, ({ place, variable }) => `${place.file}:${place.line} ${variable}`, amountOf);

const wasted = ({ turns, leastTurns }: PlacedSite) => turns - leastTurns;

/** The worst line of the sites, if their needless turns are that share of all the kernel's work. */
function wasteful({ sites: all }: ShaderTally, sites: readonly PlacedSite[], share: number) {
  const work = sumOf(all, ({ turns }) => turns) + 1 / MULTIPLY_ADDS_IN_A_TURN;
  return sumOf(sites, wasted) >= share * work && worstLine(sites, wasted);
}

/** Whether values could be used many times. A generated kernel for a few rows is the wrong one for that, and not slow. */
function isWide({ kernel, tally: { product } }: Facts): boolean {
  const { design } = kernel as Partial<FusedWgslKernel>;
  return Math.min(product.m, product.n) >= 64 && design?.form !== 'vector' && design?.form !== 'subgroup';
}

const scatteredAccess: Rule = ({ tally }) => {
  // Lanes that walk through neighbouring blocks share segments, and soon use the rest of them.
  const scattered = sitesIn(tally, 'storage').filter(
    ({ turns, leastTurns, elements }) => turns >= 8 * leastTurns && turns >= 0.9 * elements,
  );
  const line = wasteful(tally, scattered, 0.6);
  if (!line) return false;
  const [value, least] = [ratioOf(line, 'turns', 'accesses'), ratioOf(line, 'leastTurns', 'accesses')];
  return {
    name: 'scattered-access',
    place: line[0].place,
    count: 'segments',
    value,
    message: `A subgroup's access to ${line[0].variable} touches ${rounded(value)} segments of ${SEGMENT_BYTES} bytes, where its values would fill ${rounded(least)}.`,
    change: `Give neighbouring invocations (along x) neighbouring elements of ${line[0].variable}, or the same one.`,
  };
};

const bankConflicts: Rule = ({ tally }) => {
  const line = wasteful(tally, sitesIn(tally, 'workgroup'), 0.5);
  if (!line) return false;
  const value = ratioOf(line, 'turns', 'leastTurns');
  return {
    name: 'bank-conflicts',
    place: line[0].place,
    count: 'bankConflicts',
    value,
    message: `A subgroup's access to ${line[0].variable} takes ${rounded(value)} turns in place of 1, because its lanes meet in a bank.`,
    change: `Pad each row of ${line[0].variable} by one element, or swap its indices so that neighbouring invocations use neighbouring words.`,
  };
};

/** In the space that is read most: the bytes for each multiply-add, and their share of one value of A and one of B. */
function reading({ kernel: { types, formats }, tally, counts }: Facts) {
  const count = counts.workgroupBytes > counts.storageBytes ? 'workgroupBytes' : 'storageBytes';
  const space = count === 'workgroupBytes' ? 'workgroup' : 'storage';
  const stored = (side: 'a' | 'b') => (formats?.[side] ? 1 : bytesFor(types[side], 256) / 256);
  // Operands are often widened as they are staged.
  const pair = space === 'workgroup' ? 2 * bytesFor(types.acc, 1) : stored('a') + stored('b');
  return { count, space, value: counts[count], share: counts[count] / pair, sites: sitesIn(tally, space) } as const;
}

function hasSmallBlock(facts: Facts): boolean {
  const { design } = facts.kernel as Partial<FusedWgslKernel>;
  return isWide(facts) && reading(facts).share >= 0.6 && !(design && design.rows * design.cols >= 8);
}

const smallBlock: Rule = (facts) => {
  if (!hasSmallBlock(facts)) return false;
  const { count, space, value, sites } = reading(facts);
  const how = facts.kernel.abi === 'fused' ? ' The manifest\'s "tile" and "workgroup" set that.' : '';
  return {
    name: 'small-block',
    place: worstLine(sites, (site) => bytesRead([site]))[0].place,
    count,
    value,
    message: `Each multiply-add reads ${rounded(value)} bytes of ${space} memory, so a value is hardly used twice.`,
    change: `Let each invocation compute a block of cells, such as 4×4, and use each value that it reads for a whole row or column of them.${how}`,
  };
};

const narrowLoads: Rule = (facts) => {
  const { kernel, tally } = facts;
  const storage = sitesIn(tally, 'storage');
  const value = sumOf(storage, (site) => site.narrowLoads);
  // The limit is under what a block of 4×4 takes. In a fused kernel one load serves a row of B's four.
  if (!isWide(facts) || hasSmallBlock(facts) || value < (kernel.abi === 'fused' ? 0.25 : 0.4)) return false;
  return {
    name: 'narrow-loads',
    place: worstLine(storage, (site) => site.narrowLoads)[0].place,
    count: 'scalarLoads',
    value,
    message: `Each multiply-add takes ${rounded(value)} loads of a single value from storage.`,
    change:
      kernel.abi === 'fused'
        ? 'Read four values at once with load_a4 and load_b4, and take four steps of k in a turn.'
        : 'Bind the operands as arrays of vec4, and take four steps of k in a turn.',
  };
};

const barriers: Rule = ({ tally: { barriers } }) =>
  barriers.perStep >= 1 &&
  barriers.place !== undefined && {
    name: 'barriers',
    place: barriers.place,
    count: 'barriers',
    value: barriers.perStep,
    message: `A workgroup waits at ${rounded(barriers.perStep)} barriers for each step of k.`,
    change: 'Stage 8 or 16 steps of k in workgroup memory between one pair of barriers.',
  };

const idleLanes: Rule = ({ kernel, tally, counts: { idleLanes: value, invocations } }) =>
  invocations <= 16 &&
  value >= 0.5 && {
    name: 'idle-lanes',
    place: tally.entry,
    count: 'idleLanes',
    value,
    message: `A workgroup of ${invocations} leaves ${Math.round(100 * value)}% of a subgroup's lanes idle.`,
    change:
      kernel.abi === 'fused'
        ? 'Enlarge the manifest\'s "tile" or "workgroup" until it has a multiple of 32 invocations, such as 64.'
        : 'Make the workgroup a multiple of 32 invocations, such as 64, and dispatch fewer of them.',
  };

const fewWorkgroups: Rule = ({ tally, counts: { cardFill: value, workgroups, invocations } }) =>
  value <= 0.125 &&
  tally.product.k >= 2048 && {
    name: 'few-workgroups',
    place: tally.loop ?? tally.entry,
    count: 'cardFill',
    value,
    message: `${workgroups} workgroups of ${invocations} fill ${rounded(100 * value)}% of a large card, and this loop is long.`,
    change: 'Share the k of each cell among more invocations, and add their sums up at the end.',
  };

const RULES = [idleLanes, scatteredAccess, bankConflicts, barriers, smallBlock, narrowLoads, fewWorkgroups];

export const shaderAdvice = (facts: Facts): Advice[] => RULES.flatMap((rule) => rule(facts) || []);
