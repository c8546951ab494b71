// Measures a direct WGSL kernel for its plan: what it does on a shape, its real kr, and what interpreting it costs.

import type { SourcePlace } from '../../../src/errors.js';
import type { Tile } from '../../../src/kernel/info.js';
import { scopeOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectWgslKernel } from '../../../src/manifest/direct/kernel.js';
import { passesOf } from '../../../src/manifest/direct/passes.js';
import { gridOf } from '../../../src/manifest/direct/wgsl-call.js';
import { placeOfOffset } from '../../../src/text/mapped-text.js';
import type { Level } from '../../cases/levels.js';
import { Sizer } from '../../cases/sizer.js';
import { type Case, caseId } from '../../model/case.js';
import { orElse } from '../../or-else.js';
import { type Feat, featsOf } from '../../sanitize/wgsl/probe.js';
import { type BlankCall, blankLaunches } from './blank-call.js';
import { workOf } from './budget.js';
import { callFor } from './traits.js';

/** Longer turns are left to the ladders of `depth.ts`. */
const LONGEST_TURN = 256;

/** In multiplications: to start an invocation, and to choose a sample. */
const COSTS = { invocation: 4, sample: 2 ** 15 };
/** The workgroups that a sample holds, if each is costly. */
const SAMPLED_WORKGROUPS = 5;

/** The greatest size from `least` on up to which `holds` does. None if it holds past the longest turn. */
function greatestWith(least: number, holds: (size: number) => boolean): number | undefined {
  if (!holds(least + 1)) return least;
  let [low, high] = [least + 1, LONGEST_TURN + 1];
  if (low >= high || holds(high)) return undefined;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (holds(middle)) low = middle;
    else high = middle;
  }
  return low;
}

export type PlacedFeat = Feat & { place(): SourcePlace };

export class Gauge {
  readonly #sizer: Sizer;
  readonly #feats = new Map<string, PlacedFeat[] | undefined>();
  #tile?: Tile;

  constructor(
    private readonly kernel: DirectWgslKernel,
    private readonly canRun: (testCase: Case) => boolean,
    private readonly blankCall: (testCase: Case) => BlankCall,
  ) {
    this.#sizer = new Sizer(kernel);
  }

  /** Nothing if the call cannot be made. */
  featsAt(level: Level): PlacedFeat[] | undefined {
    const testCase = this.#sizer.caseOf('', level);
    const id = caseId(testCase);
    const probe = () => {
      if (!this.canRun(testCase)) return undefined;
      const blank = this.blankCall(testCase);
      const place = ({ launch, site }: Feat) => placeOfOffset(blank.passes[launch].source, site);
      return featsOf(blankLaunches(blank)).map((feat) => ({ ...feat, place: () => place(feat) }));
    };
    // A shape on which a value of the manifest overflows, or the source does not compile, is for judged cases to report.
    if (!this.#feats.has(id)) this.#feats.set(id, orElse(probe, undefined));
    return this.#feats.get(id);
  }

  /** The kernel's tile, with a greater `kr` if its loops show that that is understated. */
  get tile(): Tile {
    this.#tile ??= this.#measureTile();
    return this.#tile;
  }

  /** Of each pass. */
  workgroupsAt(testCase: Case): number[] {
    const scope = scopeOf(this.kernel, callFor(this.kernel, testCase));
    return passesOf(this.kernel).map((pass) => gridOf(pass, scope).reduce((count, side) => count * side));
  }

  /** The multiplications that take as long as interpreting all of the case, and as a sample of it. */
  costsAt(testCase: Case): { whole: number; sampled: number } {
    const counts = this.workgroupsAt(testCase);
    const invocations = passesOf(this.kernel).reduce((sum, pass, at) => sum + counts[at] * (pass.invocations ?? 1), 0);
    const whole = workOf({ ...this.kernel, tile: this.tile }, testCase) + COSTS.invocation * invocations;
    return { whole, sampled: COSTS.sample + whole * Math.min(1, SAMPLED_WORKGROUPS / Math.max(1, ...counts)) };
  }

  /** The longest k that one turn of each loop with a barrier takes in. */
  #measureTile(): Tile {
    const { tile } = this.kernel;
    const duties = (k: number) =>
      this.featsAt(this.#sizer.at({ k }))?.filter(({ kind, duty }) => kind === 'turns' && duty).length;
    return { ...tile, kr: greatestWith(tile.kr, (k) => duties(k) === duties(1)) ?? tile.kr };
  }
}
