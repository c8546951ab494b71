// Sorts the instructions of a wasm kernel's k loop into kinds, and counts each kind.

import type { KernelInfo } from '../../../src/kernel/info.js';
import type { DirectWasmKernel } from '../../../src/manifest/direct/kernel.js';
import type { Instruction } from '../../../src/wasm/binary/instructions.js';
import type { FusedWasmKernel } from '../../../src/wasm/kernel.js';
import { groupBy } from '../../group-by.js';
import type { Host } from '../../model/subject.js';
import type { Counts } from '../profile.js';
import { multiplyAddsOf, type Product, sampleOf } from '../shapes.js';
import { greatestOf, sumOf } from '../tally.js';
import type { Ran, Spot } from './counted-module.js';
import { kLoopOf } from './k-loop.js';
import { liveVectors } from './live-vectors.js';
import { runDirect, runFused } from './run.js';

/** The sides are multiples of most tiles, for kernels that state none. */
const SAMPLE = { m: 96, n: 192, k: 256, work: 2 ** 23 };
const MOST_MULTIPLY_ADDS = 2 ** 31;

const VECTOR = /^(v128|[if]\d+x\d+)\./;
const SHUFFLE = /shuffle|swizzle|\.splat|(extract|replace)_lane/;
const NUMERIC = /^([if](32|64)\.|select)/;

/** One instruction of the k loop. */
export interface Step {
  instruction: Instruction;
  ran: Ran;
  /** Its runs for each multiply-add of the product. */
  rate: number;
}

type Test = (step: Step) => boolean;

const named =
  (test: (name: string) => boolean): Test =>
  ({ instruction: { opcode } }) =>
    !opcode.access && !opcode.name.endsWith('.const') && test(opcode.name);

export const KINDS = {
  vectorArithmetic: named((name) => VECTOR.test(name) && !SHUFFLE.test(name)),
  scalarArithmetic: named((name) => NUMERIC.test(name)),
  loads: ({ instruction }) => instruction.opcode.access?.writes === false,
  stores: ({ instruction }) => instruction.opcode.access?.writes === true,
  shuffles: named((name) => SHUFFLE.test(name)),
  calls: named((name) => name.includes('call')),
  boundsChecks: ({ instruction, ran: { stretch, counted } }) =>
    instruction === stretch.instructions.at(-1) && stretch.next.some((side) => counted.doomed.has(side)),
  vectorMultiplies: named((name) => VECTOR.test(name) && /mul|madd|dot/.test(name)),
  scalarMultiplies: named((name) => NUMERIC.test(name) && name.endsWith('.mul')),
  floatMultiplies: named((name) => /^f(32|64)\.mul/.test(name)),
  laneMoves: named((name) => /(extract|replace)_lane/.test(name)),
} satisfies Record<string, Test>;

export type Kind = keyof typeof KINDS;

export interface LoopTally {
  product: Product;
  steps: Step[];
  loop: Spot;
  multiplyAddsPerTurn?: number;
  /** The most that are live at once, and those that are carried from one turn to the next. */
  vectors: { live: number; carried: number };
}

export const rateOf = ({ steps }: LoopTally, kind: Kind): number =>
  sumOf(steps.filter(KINDS[kind]), ({ rate }) => rate);

export const spotOf = ({ ran, instruction }: Omit<Step, 'rate'>): Spot => ran.counted.spotOf(ran.owner, instruction);

/** A loop's own line is that of its test. */
function loopSpot(ran: Ran): Spot {
  const { instructions } = ran.stretch;
  const decides = instructions.findIndex(({ opcode }) => /^(if|br_if)$/.test(opcode.name));
  return spotOf({ ran, instruction: instructions[Math.max(0, decides - 1)] });
}

export async function tallyLoop(kernel: KernelInfo, product: Product, host: Host): Promise<LoopTally> {
  const sample = sampleOf(kernel, product, SAMPLE);
  const multiplyAdds = multiplyAddsOf(sample);
  if (multiplyAdds > MOST_MULTIPLY_ADDS) throw new Error('the least product that it takes is too large to count');
  const {
    ran: hot,
    head,
    turns,
  } = kLoopOf(
    kernel.abi === 'fused'
      ? await runFused(kernel as FusedWasmKernel, sample, host)
      : await runDirect(kernel as DirectWasmKernel, sample, host),
  );
  const steps = hot.flatMap((ran) =>
    ran.stretch.instructions.map((instruction) => ({ instruction, ran, rate: ran.runs / multiplyAdds })),
  );
  const vectors = { live: 0, carried: 0 };
  for (const own of groupBy(hot, ({ owner, counted }) => [counted.original.file, owner.index])) {
    const [{ owner, counted }] = own;
    const liveness = liveVectors(owner, counted.stretches[owner.index]);
    for (const { stretch } of own) vectors.live = Math.max(vectors.live, liveness.get(stretch)?.most ?? 0);
    if (head?.owner === owner) vectors.carried = liveness.get(head.stretch)?.entering.size ?? 0;
  }
  const busiest = head ?? greatestOf(hot, ({ runs, stretch }) => runs * stretch.instructions.length);
  return { product, steps, loop: loopSpot(busiest), multiplyAddsPerTurn: turns && multiplyAdds / turns, vectors };
}

export function loopCounts(tally: LoopTally, vectorRegisters: number) {
  return {
    vectorArithmetic: rateOf(tally, 'vectorArithmetic'),
    scalarArithmetic: rateOf(tally, 'scalarArithmetic'),
    loads: rateOf(tally, 'loads'),
    stores: rateOf(tally, 'stores'),
    shuffles: rateOf(tally, 'shuffles'),
    calls: rateOf(tally, 'calls'),
    boundsChecks: rateOf(tally, 'boundsChecks'),
    multiplyAddsPerTurn: tally.multiplyAddsPerTurn,
    liveVectors: tally.vectors.live,
    vectorRegisters,
  } satisfies Counts;
}
