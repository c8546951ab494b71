// A kernel as the judge sees it. Fused kernels, direct kernels and plain functions each have one implementation.

import type { AdapterInfo, Backend, BackendKind, WasmBackend, WgslBackend } from '../../src/backend.js';
import type { SourcePlace } from '../../src/errors.js';
import type { KernelInfo, Shape } from '../../src/kernel/info.js';
import type { WasmBuild } from '../../src/manifest/direct/kernel.js';
import type { HostKernel } from '../../src/manifest/host.js';
import type { MappedText } from '../../src/text/mapped-text.js';
import type { Case } from './case.js';
import type { SearchSpace, Trace } from './coverage.js';
import type { GeneratedShader } from './parts.js';
import type { Expectation, Formula, Problem } from './problem.js';
import type { Values } from './values.js';
import type { Fault, NotChecked, Warning } from './verdict.js';

export interface PlanOptions {
  seed: number;
  quick: boolean;
  /** Only these suites. Naming `models` runs its shapes whole. */
  suites?: readonly string[];
  /** In place of the built-in model shapes. */
  shapes?: readonly Shape[];
  /** For a host kernel: the setting of its adapter, and the pipelines that the full adapter has shown. */
  adapter?: string;
  known?: readonly number[];
  /** Its survey must reach the device, since the engine looks at what comes back. */
  needsResults?: boolean;
}

export interface CasePlan {
  /** Simplest first. Cases that share a pipeline are neighbours. */
  cases: Case[];
  notChecked: NotChecked[];
  notes: string[];
  /** For the search that follows the suites. */
  space?: SearchSpace;
  /** Those that were found without running the kernel. */
  warnings?: Warning[];
  /** Further plans, which follow this one. Each is made in a process of its own. */
  continuations?: Partial<PlanOptions>[];
  /** Faults of the whole kernel that were found without running it. */
  faults?: (Fault & { shape?: Shape })[];
  /** Those that a host kernel was seen to run. */
  shaders?: GeneratedShader[];
}

export interface Job {
  testCase: Case;
  problem: Problem;
  /** Only for choosing a poison that no right result equals. A kernel never sees it. A large output has none. */
  expected: readonly Expectation[];
  /** If present, it is told which branches of the user's code run. */
  trace?: Trace;
  /** Puts under the case's timeout any of the kernel's code that runs while it is prepared. */
  timed?<T>(work: () => Promise<T>): Promise<T>;
}

export interface Output {
  /** In logical order, batch×m×n. */
  values: Values;
  /** 1 for each cell that still holds its poison. */
  untouched?: Uint8Array;
}

export interface Observation {
  /** By operand name. Empty if a fault stopped the run. */
  outputs: Record<string, Output>;
  /** All that went wrong apart from the values. */
  faults: Fault[];
  /** Only some workgroups ran, and on blank operands, so there are no outputs to judge. */
  sampled?: boolean;
  /** Checks that this run found it could not make. */
  notChecked?: NotChecked[];
  /** The kind to give wrong values when it is not `mismatch`, as after a poisoning call, and why. */
  blame?: Fault;
  /** What to add to a report of wrong values, such as the dispatches that gave them. */
  context?(): Pick<Fault, 'message' | 'places'>;
  warnings?: Warning[];
  /** Further runs of the same job, each as some other platform may run it. They are judged if this run is right. */
  variants?: Variant[];
}

export interface Variant extends Observation {
  /** If present, a wrong run gives this warning and not a failure. */
  warning?: Warning;
}

/** A job that is compiled and in memory. */
export interface Trial {
  run(): Promise<Observation>;
  /**
   * For a kernel that gets a new instance for each run: makes the calls on one, with each operand at one address
   * throughout, and observes each. The last job is the trial's own. It stops at the first fault.
   */
  runInTurn?(jobs: Job[]): Promise<Observation[]>;
  /** The bytes of scratch that the harness fills during `run`. That time is not held against the kernel. */
  filledBytes?: number;
  /** Seconds that `run` may take beyond the usual, as to build its own pipelines. */
  seconds?: number;
  /** Milliseconds for `repeats` bare calls. */
  time(repeats: number): Promise<number>;
  dispose(): void;
}

export interface Subject {
  readonly kernel: KernelInfo;
  /** Present if it opens its own adapter. */
  readonly adapter?: AdapterInfo;
  /** Comes before `plan`, and may run the kernel's code. Before each run it gives `allow` the seconds and the case. */
  survey?(options: PlanOptions, allow: (seconds?: number, testCase?: Case) => unknown): Promise<void>;
  plan(options: PlanOptions): CasePlan;
  /** Throws a UsageError that says why, if the kernel does not take the case or a trait is unknown. */
  formula(testCase: Case): Formula;
  /** The case whose numbers are drawn for this one, if its own would be a waste. */
  drawnAs?(testCase: Case): Case;
  /** Runs none of the kernel's code. A KernelError from here or from the trial fails the case. */
  prepare(job: Job): Promise<Trial>;
  /** How many times slower than a plain call this case runs, for its timeout. */
  slowdown(testCase: Case): number;
  dispose(): void;
}

export interface BackendNeeds {
  features?: readonly string[];
  limits?: Readonly<Record<string, number>>;
}

export interface RealGpu {
  gpu: GPU;
  /** To be told of each wait for the device. */
  onWait(done: Promise<unknown>): void;
}

/** It gets `gpu`, the sizes and the operands by name, and returns C. */
export type HostFunction = (request: Record<string, unknown>) => unknown;

/** What a host kernel needs from the platform. */
export interface HostRuntime {
  /** Rejects with an UnavailableError if there is no adapter. */
  openGpu(): Promise<RealGpu>;
  /** Makes `gpu` the one of `navigator`, and then loads the kernel's function. */
  load(kernel: HostKernel, gpu: GPU): Promise<HostFunction>;
  /** Where a frame of a stack lies. Nothing for a frame of the harness's or the platform's own. */
  placeOf(address: string, line: number, column: number): SourcePlace | undefined;
  /** From now on `handler` gets every error and rejection that nothing catches. */
  onStrayError?(handler: (error: unknown) => void): void;
  /** The function is the caller's own, so its process outlives the check. */
  sharesProcess?: boolean;
}

/** What a subject needs from the platform. The subject disposes of what it opens. */
export interface Host {
  openBackend(kind: 'wasm', needs?: BackendNeeds): Promise<WasmBackend>;
  openBackend(kind: 'wgsl', needs?: BackendNeeds): Promise<WgslBackend>;
  openBackend(kind: BackendKind, needs?: BackendNeeds): Promise<Backend>;
  hostRuntime?(): Promise<HostRuntime>;
  /** As in a browser: a shader runs on after its worker has been ended, and holds up all other work on the GPU. */
  sharesGpu?: boolean;
  /** For a direct wasm kernel whose source has the shape in it. */
  compileWasm?(source: MappedText): Promise<WasmBuild>;
}
