// The state of a running dispatch that the closures of a shader share.

import type { Span } from '../../../src/wgsl/language/syntax.js';
import type { Driver } from './driver.js';
import { type Excuses, Finding, strayAccess } from './findings.js';
import type { Lanes } from './lanes.js';
import type { Access, SharedVariable } from './shared-variable.js';
import { SubgroupLayout, USUAL_SUBGROUP_SIZE } from './subgroup-layout.js';

export type Triple = readonly [number, number, number];

export const coordinatesOf = (index: number, [x, y]: Triple): Triple => [
  index % x,
  Math.floor(index / x) % y,
  Math.floor(index / (x * y)),
];

/** An index that was out of range. A reference made with it is a fault once it is read or written. */
export interface Stray {
  index: number;
  length: number;
  /** The source text of the indexed expression. */
  base: string;
}

/** What a loop has run so far, in its own body or in a function that it calls. */
export interface Held {
  barrier: boolean;
  /** To storage memory, as a persistent or a grid-stride loop makes. */
  store: boolean;
}

/** Follows a run on blank buffers. A site is an offset in the source. */
export interface Watcher {
  /** False ends the loop. */
  turned(site: number, turns: number, held: Held): boolean;
  touched(variable: SharedVariable, access: Access, lanes: Lanes, writing: boolean): void;
  passedBarrier?(site: number): void;
  /** With the site as a function is called, and without as it returns. */
  called?(site?: number): void;
}

export class DispatchState {
  readonly width: number;
  /** The targets of pointers. Offsets count bytes in shared memory, and scalars in an invocation's own. */
  readonly variables: { name: string }[] = [];
  grid: Triple = [1, 1, 1];
  workgroup = 0;
  /** A probe runs only some invocations of a workgroup, and looks for no race. */
  probing = false;
  subgroups: SubgroupLayout;
  watcher?: Watcher;
  /** How many stores to storage memory have run. */
  stores = 0;
  /** How many barriers on each address space this workgroup has passed. */
  readonly barriers = { workgroup: 0, storage: 0 };
  /** A reference made with strays[i] has the offset −1 − i. */
  readonly strays: Stray[] = [];
  /** The register of a subgroup matrix holds 1 + its index in this list. */
  readonly matrices: Float64Array[] = [];
  /** Whether an excused load yields a poison, or zero. */
  poison = true;
  driver?: Driver;
  /** By its site, each shuffle or broadcast that took a value from an invocation which was not active. */
  readonly idleSources = new Map<number, Finding>();
  /** Whether the value that such a site yields is a poison, or an ordinary number. */
  poisonsSource: (site: number) => boolean = () => true;
  /** Absent if the kernel has no contract. */
  excuses?: Excuses;
  /** The first fault that the contract could have excused. The run goes on, in case there is a worse one. */
  excusable?: Finding;

  constructor(readonly workgroupSize: Triple) {
    this.width = workgroupSize[0] * workgroupSize[1] * workgroupSize[2];
    this.subgroups = new SubgroupLayout(this.width, USUAL_SUBGROUP_SIZE);
  }

  /** One number for an invocation of the whole dispatch. */
  invocation(lane: number): number {
    return this.workgroup * this.width + lane;
  }

  describe(invocation: number): string {
    const local = coordinatesOf(invocation % this.width, this.workgroupSize);
    const group = coordinatesOf(Math.floor(invocation / this.width), this.grid);
    return `invocation (${local.join(', ')}) of workgroup (${group.join(', ')})`;
  }

  /** Records a fault that the contract could excuse. Throws it if the kernel has no contract. */
  forgive(excuse: keyof Excuses, finding: () => Finding): void {
    if (!this.excuses) throw finding();
    if (this.excuses[excuse] || this.excusable) return;
    const { kind, message, spans } = finding();
    this.excusable = new Finding(kind, message, spans, excuse);
  }

  strayFinding(variable: { name: string }, offset: number, lane: number, access: 'read' | 'write', span: Span) {
    const { index, length, base } = this.strays[-1 - offset];
    const named = base.startsWith(variable.name) ? '' : ` (in ${variable.name})`;
    const who = this.describe(this.invocation(lane));
    return strayAccess(`${base}[${index}]${named} is out of range: the length is ${length}.`, access, who, span);
  }

  /** For a loop that is being entered: to be called after each whole turn. False ends the loop. */
  watchLoop(site: number): (() => boolean) | undefined {
    const { watcher } = this;
    if (!watcher) return undefined;
    const passed = () => this.barriers.workgroup + this.barriers.storage;
    const [barriers, stores] = [passed(), this.stores];
    let turns = 0;
    return () => watcher.turned(site, ++turns, { barrier: passed() > barriers, store: this.stores > stores });
  }
}
