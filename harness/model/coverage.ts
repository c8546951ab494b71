// Which branches of a user's code ran, and what the search for the rest works with.

import type { SourcePlace } from '../../src/errors.js';
import type { Sizes } from '../../src/kernel/sizes.js';
import type { Random } from '../../src/tensor/random.js';
import type { Case, Traits } from './case.js';

/** Code that one side of a decision leads to, or a declared clamp. */
export interface Branch {
  /** The same in every build of the kernel, and on every machine. */
  id: string;
  place?: SourcePlace;
  /** Where no line shows it: its function and offset, or which clamp it is. */
  what?: string;
}

/** Only the branches of decisions that ran are known, so code that lies within unreached code is not counted. */
export interface Coverage {
  branches: number;
  reached: number;
  /** The cases of the search that follows the suites. */
  aimed?: number;
  /** A shard lists its branches, so that `merge` can unite them. */
  lists?: BranchLists;
}

export interface BranchLists {
  reached: string[];
  unreached: Branch[];
}

/** Bit 0 is set if a comparison was ever false, and bit 1 if it was ever true. */
export const BOTH_OUTCOMES = 3;

/** What one comparison did in one case, with its operands when they were nearest to each other. */
export interface Reading {
  outcomes: number;
  left: number;
  right: number;
  /** It tests for equality, and not for an order. */
  isExact: boolean;
}

/** Takes what a case shows of the user's code. What has been told once need not be told again. */
export interface Trace {
  /** Every branch that it knows of has run. */
  readonly isWhole: boolean;
  branch(id: string, ran: boolean, describe: () => Omit<Branch, 'id'>): void;
  comparison(id: string, reading: Reading): void;
}

/** The cases that a search may try on one kernel. */
export interface SearchSpace {
  /** A case takes one entry of each list. The first is the simplest. */
  choices: readonly (readonly Traits[])[];
  /** The traits that take a padding, as in `lda=+5`. */
  paddings: readonly string[];
  /** The period of each axis's edges. */
  widths: Readonly<Sizes>;
  /** With the nearest sizes that the kernel takes. */
  fitted(testCase: Case): Case;
  draw(random: Random): Case;
  /** An estimate. It is infinite if the call would pass a limit. */
  secondsOf(testCase: Case): number;
}

/** The same on every machine, wherever the files lie. */
export const placeId = ({ file, line, column }: SourcePlace): string =>
  `${file.replace(/^.*[\\/]/, '')}:${line}:${column ?? 0}`;
