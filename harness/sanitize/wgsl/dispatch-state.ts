// The state of a running dispatch that the closures of a shader share.

import type { Span } from '../../../src/wgsl/language/syntax.js';
import type { Driver } from './driver.js';
import { type Excuses, Finding, strayAccess } from './findings.js';
import type { Lanes } from './lanes.js';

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

export class DispatchState {
  readonly width: number;
  /** The targets of pointers. Offsets count bytes in shared memory, and scalars in an invocation's own. */
  readonly variables: { name: string }[] = [];
  grid: Triple = [1, 1, 1];
  workgroup = 0;
  subgroupSize = 32;
  /** How many barriers on each address space this workgroup has passed. */
  readonly barriers = { workgroup: 0, storage: 0 };
  /** A reference made with strays[i] has the offset −1 − i. */
  readonly strays: Stray[] = [];
  /** The register of a subgroup matrix holds 1 + its index in this list. */
  readonly matrices: Float64Array[] = [];
  /** Whether an excused load yields a poison, or zero. */
  poison = true;
  driver?: Driver;
  /** Absent if the kernel has no contract. */
  excuses?: Excuses;
  /** The first fault that the contract could have excused. The run goes on, in case there is a worse one. */
  excusable?: Finding;

  constructor(readonly workgroupSize: Triple) {
    this.width = workgroupSize[0] * workgroupSize[1] * workgroupSize[2];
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

  /** The lanes of each subgroup in turn. */
  subgroups(lanes: Lanes): Lanes[] {
    const groups: Lanes[] = [];
    for (let start = 0, end = 0; start < lanes.length; start = end) {
      const limit = (Math.floor(lanes[start] / this.subgroupSize) + 1) * this.subgroupSize;
      while (end < lanes.length && lanes[end] < limit) end++;
      groups.push(lanes.subarray(start, end));
    }
    return groups;
  }
}
