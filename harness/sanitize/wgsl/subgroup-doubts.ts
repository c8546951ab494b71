// A run that found no fault is repeated with what WGSL leaves open about subgroups: their size, which invocations they
// hold, and the value of a lane that is not active. Only the judge can tell whether other results are wrong ones.

import type { WgslLaunch } from '../../../src/backend.js';
import { clamp } from '../../../src/integers.js';
import type { Variant } from '../../model/subject.js';
import type { Fault } from '../../model/verdict.js';
import { Finding } from './findings.js';
import { differ, type Snapshot } from './host-buffer.js';
import type { Shader } from './shader.js';
import { ANY_SUBGROUP_SIZE, USUAL_SUBGROUP_SIZE } from './subgroup-layout.js';

export interface Conditions {
  subgroupSize?: number;
  /** Whether a load that the contract could excuse yields a poison, or zero. */
  poison: boolean;
  /** Which shuffles yield a poison for a lane that is not active. By default all do. */
  poisons?(launch: WgslLaunch, site: number): boolean;
  /** The workgroups whose subgroups do not follow `local_invocation_index`. */
  scatters?: Extents;
}

export interface Stop {
  launch: WgslLaunch;
  cause: unknown;
}

export interface Rerun {
  stop?: Stop;
  differs: boolean;
  contents: Snapshot;
}

export type Again = (change: Partial<Conditions>) => Rerun;

export interface IdleSource {
  launch: WgslLaunch;
  finding: Finding;
}

/** A variant whose outputs are yet to be read from `contents`. It has none if a fault stopped it. */
export type PendingVariant = Omit<Variant, 'outputs'> & { contents?: Snapshot };

/** Devices fill the subgroups of a row of invocations in order, but may fill those of a block by patches. */
type Extents = 'row' | 'block';

export const extentsOf = ({ state }: Shader): Extents =>
  state.workgroupSize.filter((extent) => extent > 1).length > 1 ? 'block' : 'row';

const COMMENTS = /\/\/.*|\/\*[\s\S]*?\*\//g;
const USES = [/\b(?:subgroup|quad)[A-Z]\w*\s*[(<]/, /@builtin\s*\(\s*subgroup_(?:invocation_)?id/];

/** The finding for when another order changes the result. None if the shader cannot tell one order from another. */
function orderFinding({ source }: Shader): Finding | undefined {
  const code = source.replace(COMMENTS, (comment) => ' '.repeat(comment.length));
  const start = USES.map((use) => code.search(use)).find((at) => at >= 0);
  if (start === undefined) return undefined;
  const message =
    'the result is right only if subgroups follow local_invocation_index, which WGSL does not promise. Take the lane ' +
    'from subgroup_invocation_id and the subgroup from subgroup_id, and derive from those which work an invocation does.';
  return new Finding('portability', message, [{ start, end: start }]);
}

export class SubgroupDoubts {
  readonly variants: PendingVariant[] = [];

  constructor(
    private readonly again: Again,
    private readonly faultOf: (finding: Finding, launch: WgslLaunch) => Fault,
  ) {}

  /** The fault to blame for wrong values, if a value from a lane that was not active reached a result. */
  ofIdleSources(sources: readonly IdleSource[]): Fault | undefined {
    if (sources.length === 0) return undefined;
    const unpoisoned = this.again({ poisons: () => false });
    if (!unpoisoned.differs && !unpoisoned.stop) return undefined;
    const matters = ({ launch, finding }: IdleSource) => {
      const alone = this.again({ poisons: (running, site) => running === launch && site === finding.spans[0].start });
      return differ(alone.contents, unpoisoned.contents);
    };
    const { finding, launch } = (sources.length > 1 && sources.find(matters)) || sources[0];
    const fault = this.faultOf(finding, launch);
    this.#add(unpoisoned, fault);
    return fault;
  }

  /** The fault to blame for wrong values, if another size gives others. */
  ofSize(size: number, [least, greatest]: readonly [number, number] = ANY_SUBGROUP_SIZE): Fault | undefined {
    const other = [clamp(USUAL_SUBGROUP_SIZE, least, greatest), least, greatest].find((one) => one !== size);
    if (!other || !this.again({ subgroupSize: other }).differs) return undefined;
    const message = `the result is wrong with subgroups of ${size}, and different with ${other}. A device may use any size from ${least} to ${greatest}.`;
    return { kind: 'portability', message };
  }

  ofOrder(shaded: readonly { launch: WgslLaunch; shader: Shader }[]): void {
    for (const extents of ['block', 'row'] as const) {
      const [cause] = shaded.flatMap(({ launch, shader }) => {
        const finding = extentsOf(shader) === extents && orderFinding(shader);
        return finding ? [this.faultOf(finding, launch)] : [];
      });
      if (cause) this.#add(this.again({ scatters: extents }), cause, extents === 'row' ? 'linear-lanes' : undefined);
    }
  }

  /** `cause` is blamed for whatever is wrong with the rerun. With the name of a `warning`, that is no failure. */
  #add({ stop, contents, differs }: Rerun, cause: Fault, warning?: string): void {
    const found = stop?.cause instanceof Finding ? this.faultOf(stop.cause, stop.launch) : undefined;
    if (stop ? !found : !differs) return;
    const message = cause.message.replace(/^the/, 'The');
    this.variants.push({
      faults: found ? [{ ...cause, message: `${found.message} The cause: ${cause.message}` }] : [],
      blame: cause,
      warning: warning ? { name: warning, message, places: cause.places } : undefined,
      contents: found ? undefined : contents,
    });
  }
}
