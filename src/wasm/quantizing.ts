// The panels of a kernel that rounds A to 8 bits, and multiplies integers.
//
// A's panel has a record for each run of 32 steps of each row: the codes, their scale, and a word for each group.
// B's panel has, for each block, a header of f32 scales, and then for each run its 16-bit factors and its codes. A
// vector of codes holds four steps of four columns, at the bits that they had. Every part covers all of the panel's
// columns, so the k loop reads the panel once from end to end.
//
// A is never broadcast, which would cost Node 20 an address calculation each time. Instead each sixteen steps of A lie
// in a *ring*: their four fours, and the first three again. A plain load that starts t words into it gives lane j the
// four (t + j) mod 4, and B's vector t holds that same four of column j.

import { roundUp } from '../integers.js';
import { type BlockType, blockLengthOf } from '../tensor/element-type.js';

/** The steps that share a scale of A. */
export const RUN = 32;

export const RING_BYTES = 28;

interface Weights {
  /** The bits of a code, which is stored unsigned. */
  bits: 4 | 6 | 8;
  /** The steps that share a scale. */
  group: 16 | 32;
  /** What is taken from every code. A format without it has a minimum to take from each group's values. */
  offset?: number;
  /** The f32 scales of a block. */
  scales: 1 | 2;
  /** Whether each run has 16 bits of its own, such as a small scale or a zero point. */
  factors: boolean;
}

/** Each has a file in assembly/fused/ that reads its blocks. */
export const WEIGHTS: Readonly<Record<BlockType, Weights>> = {
  q4_0: { bits: 4, group: 32, offset: 8, scales: 1, factors: false },
  q8_0: { bits: 8, group: 32, offset: 128, scales: 1, factors: false },
  q4_k: { bits: 4, group: 32, scales: 2, factors: true },
  q6_k: { bits: 6, group: 16, offset: 32, scales: 1, factors: true },
  nbits: { bits: 4, group: 32, scales: 1, factors: true },
};

/** Sizes in bytes, of one row of A or one column of B. */
export function quantizedLayoutOf(type: BlockType, relaxed: boolean) {
  const weights = WEIGHTS[type];
  // Engines agree on the relaxed dot product only where one side has seven bits or fewer. Otherwise A is held as i16.
  const wide = !relaxed || weights.bits > 7;
  // As i16, the even and the odd steps each have a ring.
  const codeBytesOfA = (RUN / 16) * (wide ? 2 : 1) * RING_BYTES;
  const [headerBytes, factorBytes] = [4 * weights.scales, weights.factors ? 2 : 0];
  const runBytes = factorBytes + (RUN * weights.bits) / 8;
  const blockBytes = headerBytes + (blockLengthOf(type) / RUN) * runBytes;
  return {
    ...weights,
    wide,
    codeBytesOfA,
    recordBytes: roundUp(codeBytesOfA + 4 + (4 * RUN) / weights.group, 16),
    headerBytes,
    factorBytes,
    runBytes,
    blockBytes,
  };
}
