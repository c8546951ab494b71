// The benchmark's report. Every format, JSON included, is a rendering of this.

import type { BackendKind } from '../../src/backend.js';
import type { Shape } from '../../src/kernel/info.js';
import type { Environment } from '../model/report.js';
import type { Profile } from '../profile/profile.js';
import type { Arithmetic, Bandwidth, Part } from './comparison.js';
import type { Interval } from './interval.js';

/** The figures are null, and `problem` says why, for an entry that was wrong, hung, crashed or passed the peak. */
export interface Result extends Shape {
  kernel: string;
  backend: BackendKind;
  peer: boolean;
  type: string;
  threads: number;
  gflops: number | null;
  peakFraction: number | null;
  verified: boolean;
  problem?: string;
  shapeName?: string;
  /** The kernel that `auto` stood for. */
  chosen?: string;
  /** The median time of a call, and its median absolute deviation as a fraction of that. */
  ms?: number;
  spread?: number;
  rounds?: number;
  clock?: 'host' | 'device';
  /** A host kernel's median times: of its work on the device, if it has any, and of the whole call. */
  deviceMs?: number;
  callMs?: number;
  arithmetic?: Arithmetic;
  /** Against the lesser of the peak and what memory can feed at this size. */
  rooflineFraction?: number;
  /** The operands' bytes a second, against the copy bandwidth beyond the caches. */
  bandwidthFraction?: number;
  /** Speed as a multiple of the fastest peer's, and of its own on one thread, in the same rounds. */
  versusPeers?: number;
  versusOneThread?: number;
  /** Speed as a multiple of the baseline's, and what that shows: an interval that holds 1 tells nothing apart. */
  versusBaseline?: Interval;
  baselineVerdict?: 'faster' | 'slower' | 'indistinguishable';
  software?: true;
  revectorized?: true;
}

export interface MicroResult extends Result {
  part: Part;
  /** Time as a multiple of the full tile's, or for packing of the product's, in the same rounds. */
  relativeTime?: number;
  /** Against arithmetic alone in the same rounds, where `peakFraction` is against its best sample of the run. */
  pairedPeakFraction?: number;
}

export interface Ratios extends Pick<Result, 'kernel' | 'backend' | 'type' | 'threads'> {
  against: 'peers' | 'one thread';
  shapes: 'all' | 'm > 1' | 'm = 1' | 'large';
  count: number;
  geometricMean: number;
  minimum: number;
}

export interface MachineCeilings {
  backend: BackendKind;
  adapter?: string;
  /** On one thread. */
  peakGflops: Partial<Record<Arithmetic, number>>;
  /** By the number of threads. */
  bandwidth: Record<number, Bandwidth[]>;
}

export interface BenchReport {
  schema: 1;
  seed: number;
  /** Nothing but a peer has a problem. */
  ok: boolean;
  environment: Environment & { peers?: Record<string, string> };
  machines: MachineCeilings[];
  /** The kernel of which `versusBaseline` is a multiple. */
  baseline?: string;
  results: Result[];
  micro: MicroResult[];
  summary: Ratios[];
  /** With `--explain`: one for each kernel. */
  profiles?: Profile[];
  /** What was left out, and why. */
  notes: string[];
  /** What was asked for and cannot run here. */
  unavailable: string[];
}

type Labelled = Pick<Result, 'kernel' | 'threads' | 'revectorized'>;

export const candidateLabel = ({ kernel, threads, revectorized }: Labelled) =>
  `${kernel}${revectorized ? ' (revectorized)' : ''}${threads > 1 ? `, ${threads} threads` : ''}`;
