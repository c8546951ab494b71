// The result of `test`, `gate` or `merge`. Every format, JSON included, is a rendering of this.

import type { AdapterInfo, BackendKind } from '../../src/backend.js';
import type { Shape, Tile } from '../../src/kernel/info.js';
import type { Coverage } from './coverage.js';
import type { KernelParts, SourceListing } from './parts.js';
import type { Fault, Grid, NotChecked, Warning } from './verdict.js';

export interface Environment {
  tilecheck: string;
  engine: string;
  processor: string;
  platform: string;
  adapter?: AdapterInfo;
}

/** One cause, shown by its smallest case. A fault of the whole kernel has an empty `case` and a shape of zeros. */
export interface Failure extends Fault, Shape {
  case: string;
  /** How many cases fail this way. */
  count: number;
  diagnosis: string;
  /** It has the conditions or the smallest shape of the failure before it, and so is likely another sign of its cause. */
  sameCause?: boolean;
  /** Later than the report's with `--repeat`. */
  seed: number;
  replay: string;
  grid?: Grid;
}

export interface SuiteResult {
  name: string;
  cases: number;
  failed: number;
}

export interface KernelReport {
  name: string;
  /** The name with the manifest, where another kernel of the report has the same name. */
  label?: string;
  backend: BackendKind;
  status: 'pass' | 'fail' | 'unavailable';
  /** Why it is unavailable. */
  reason?: string;
  /** It is unavailable because it takes none of the chosen cases, and not for want of a feature. */
  inapplicable?: boolean;
  /** Nobody asked for it by name, so it may be unavailable in a run that passes. */
  optional?: boolean;
  manifest?: string;
  /** A hash of the files of a user's kernel. Shards of one run agree on it. */
  digest?: string;
  adapter?: AdapterInfo;
  tile: Tile;
  cases: number;
  failed: number;
  suites: SuiteResult[];
  /** The largest share of its error bound that a passing cell used. */
  boundUsed: number;
  seconds: number;
  notChecked: NotChecked[];
  /** Only a kernel that passed has any. */
  warnings: Warning[];
  /** Of the user's own code. Only a kernel that passed has it. */
  coverage?: Coverage;
  /** The files in which `coverage` found branches that never ran. */
  sources?: SourceListing[];
  parts?: KernelParts;
  notes: string[];
  failures: Failure[];
  /** From `gate --base`. */
  base?: BaseComparison;
}

/** New time over old on one shape, with its confidence interval. */
export interface Timing extends Shape {
  ratio: number;
  least: number;
  greatest: number;
}

export interface BaseComparison {
  change: 'added' | 'changed' | 'unknown';
  /** Each way in which the manifest now promises less. */
  loosened: string[];
  timings: Timing[];
}

/** The `index`th of `count`, from 1. */
export interface Shard {
  index: number;
  count: number;
}

export interface Report {
  schema: 1;
  seed: number;
  ok: boolean;
  environment: Environment;
  kernels: KernelReport[];
  notes?: string[];
  shard?: Shard;
  /** All that decided which cases ran, apart from the seed. Shards of one run agree on it. */
  settings?: Record<string, unknown>;
  /** Present with `--strict`: a warning that `allow` does not name keeps the run from passing. */
  strict?: { allow: string[] };
  /** Present if the gate's stricter rule holds. `base` is a commit. */
  gate?: { allow: string[]; base?: string };
}
