// A plain function as the kernel. It runs in the caller's own thread, so nothing can stop it if it hangs.

import { messageOf } from '../../../src/errors.js';
import { describeDirect, withCall } from '../../../src/manifest/direct/describe.js';
import { scopeOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectSpec } from '../../../src/manifest/direct/kernel.js';
import { documentOf } from '../../../src/manifest/document.js';
import { infoOf } from '../../../src/manifest/read.js';
import type { DirectManifest, Field, WrittenManifest } from '../../../src/manifest/schema.js';
import { validateManifest } from '../../../src/manifest/validate.js';
import type { Job, Observation, Subject } from '../../model/subject.js';
import { sharedTraits } from '../shared-checks/index.js';
import { observe } from '../staging/stage.js';
import { readPieces, writePieces } from '../staging/transfer.js';
import { arrayKindOf, checkPackers, type Packers, stageBuffer } from './operands.js';
import { planCases } from './plan.js';
import { SCRATCH_TRAITS, stageScratch, withWholeScratch } from './scratch.js';
import { callFor, checkCase, distanceTraits, formulaOf, passedBuffers, passedFieldBuffers } from './traits.js';

type SharedKeys =
  | 'name'
  | 'types'
  | 'shape'
  | 'layout'
  | 'epilogue'
  | 'args'
  | 'contract'
  | 'shared'
  | 'scratch'
  | 'fields'
  | 'decode'
  | 'buffers'
  | 'vary'
  | 'defines';

/** The keys of a direct manifest, with a function in place of the source. */
export interface FunctionKernel extends Pick<WrittenManifest, SharedKeys> {
  /** The default is 1×1. */
  tile?: DirectManifest['tile'];
  /** Gets `args`, by default m, n, k, a, b and c. A buffer comes as a typed array, and a list as an array. */
  run(...args: never[]): unknown;
  pack?: Packers;
}

const NO_MARGINS = { front: 0, back: 0 };

/** JavaScript is this much slower than the slowest wasm. */
const SLOWDOWN = 10;

function describe({ run, pack, ...keys }: FunctionKernel): { spec: DirectSpec; args: readonly Field[] } {
  const defaults = { name: run?.name || 'function', tile: { mr: 1, nr: 1 }, args: ['m', 'n', 'k', 'a', 'b', 'c'] };
  const document = documentOf(keys.name ?? defaults.name, { ...defaults, ...keys, source: 'run' });
  const manifest = validateManifest(document) as DirectManifest;
  if (typeof run !== 'function') throw document.error(['run'], 'this must be the function to check.');
  const described = describeDirect(document, manifest, infoOf(document, manifest, 'wasm'));
  return { spec: withCall(document, manifest, described), args: manifest.args ?? [] };
}

/** `kernel` is what reports tell of it. Its arithmetic is held to the bounds of wasm. */
export function openFunctionSubject(given: FunctionKernel): { kernel: DirectSpec; subject: Subject } {
  const { spec, args } = describe(given);
  checkPackers(spec, given.pack);
  const traits = { ...distanceTraits(spec, 'huge'), ...sharedTraits(spec) };
  const formula = formulaOf(spec);

  function stage(job: Job) {
    const call = callFor(spec, job.testCase, job.problem);
    const scope = scopeOf(spec, call);
    const buffers = [
      ...[...passedBuffers(spec), ...passedFieldBuffers(spec)].map((name) =>
        stageBuffer(spec, name, call, job, NO_MARGINS, given.pack),
      ),
      ...Object.keys(spec.scratch).map((name) => stageScratch(spec, name, call, job, NO_MARGINS)),
    ].map((staged) => ({ staged, bytes: new Uint8Array(staged.bytes) }));
    for (const { staged, bytes } of buffers) writePieces(staged, bytes, 0);
    const argumentOf = (field: Field): unknown => {
      if (typeof field === 'object') return field.map(argumentOf);
      const bytes = buffers.find(({ staged }) => staged.region.name === field)?.bytes;
      if (!bytes) return scope.evaluate(field);
      const View = arrayKindOf(spec, String(field));
      return new View(bytes.buffer, 0, Math.floor(bytes.length / View.BYTES_PER_ELEMENT));
    };
    const values = args.map(argumentOf) as never[];
    const zeroed = buffers.filter(({ staged }) => spec.zeroed?.includes(staged.region.name));
    return {
      call() {
        for (const { bytes } of zeroed) bytes.fill(0);
        return given.run(...values);
      },
      observe: () => observe(buffers.map(({ staged, bytes }) => readPieces(staged, bytes, 0))),
    };
  }

  async function run(job: Job): Promise<Observation> {
    const { call, observe } = stage(job);
    try {
      await call();
    } catch (error) {
      return { outputs: {}, faults: [{ kind: 'trap', message: `the function threw: ${messageOf(error)}` }] };
    }
    return observe();
  }

  const subject: Subject = {
    kernel: spec,
    plan: (options) => withWholeScratch(spec, planCases(spec, { traits, baked: [] }, options)),
    formula(testCase) {
      checkCase(spec, { ...traits, ...SCRATCH_TRAITS }, testCase);
      return formula;
    },
    prepare: async (job) => ({
      run: () => run(job),
      async time(repeats) {
        const { call } = stage(job);
        const start = performance.now();
        for (let repeat = 0; repeat < repeats; repeat++) await call();
        return performance.now() - start;
      },
      dispose() {},
    }),
    slowdown: () => SLOWDOWN,
    dispose() {},
  };
  return { kernel: spec, subject };
}
