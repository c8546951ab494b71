// A direct wasm kernel as the judge sees it. Every case has instances of its own, so that none depends on another.

import { KernelError, UnavailableError, UsageError } from '../../../src/errors.js';
import { scopeOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectWasmKernel, WasmBuild } from '../../../src/manifest/direct/kernel.js';
import { dependenciesOf } from '../../../src/manifest/direct/names.js';
import { fillTemplate, scratchBytes } from '../../../src/manifest/direct/values.js';
import { includedPath } from '../../../src/text/includes.js';
import { placeholdersIn } from '../../../src/text/placeholders.js';
import { exportedFunction, PAGE_BYTES, readWasm, type WasmModule } from '../../../src/wasm/binary/module.js';
import { hasRelaxedSimd } from '../../../src/wasm/features.js';
import type { TraitTable } from '../../cases/levels.js';
import type { Case } from '../../model/case.js';
import type { Formula } from '../../model/problem.js';
import type { CasePlan, Host, Job, Observation, PlanOptions, Subject, Trial } from '../../model/subject.js';
import type { Fault } from '../../model/verdict.js';
import { describeRelaxed, relaxedBehaviours } from '../../sanitize/wasm/relaxed.js';
import { type WasmChecks, WasmSanitizer } from '../../sanitize/wasm/sanitizer.js';
import { sharedTraits } from '../shared-checks/index.js';
import { GUARD_BYTES } from '../staging/stage.js';
import { ALWAYS_CHECKED_WORK, idleFactor, MOST_SANITIZED_WORK, usualWork, workOf } from './budget.js';
import type { Packers } from './operands.js';
import { planCases } from './plan.js';
import { SCRATCH_TRAITS, withWholeScratch } from './scratch.js';
import { alignmentTraits, bufferSizes, callFor, checkCase, distanceTraits, formulaOf } from './traits.js';
import { harmless, startKernel, TraceLog } from './wasm-instance.js';
import { allocate, placeCall, type StagedCall, stageCall } from './wasm-trial.js';

const CHECKED_SLOWDOWN = 100;

/** Beyond this an address is negative as an i32, which few kernels are written for. */
const MOST_PAGES = 2 ** 15;

const GREW: Fault = {
  kind: 'limit',
  message: 'the kernel grew its memory, but may use only the memory that its module starts with',
};

/** One module, compiled under each set of checks when that is first needed. */
class Variants {
  readonly module: WasmModule;
  readonly #sanitizers = new Map<string, WasmSanitizer>();

  constructor(readonly build: WasmBuild) {
    this.module = readWasm(build.module, build.file);
  }

  under(checks: WasmChecks): WasmSanitizer {
    const key = `${checks.memory}/${checks.relaxed}`;
    const known =
      this.#sanitizers.get(key) ?? new WasmSanitizer(this.module, { ...checks, sourceMap: this.build.sourceMap });
    this.#sanitizers.set(key, known);
    return known;
  }
}

export class DirectWasmSubject implements Subject {
  readonly #formula: Formula;
  readonly #traits: TraitTable;
  readonly #first: Variants;
  readonly #bySource = new Map<string, Variants>();
  readonly #mostCheckedWork: number;
  readonly #log = new TraceLog();

  constructor(
    readonly kernel: DirectWasmKernel,
    private readonly compile?: Host['compileWasm'],
    private readonly packers?: Packers,
  ) {
    if (kernel.features.includes('relaxed-simd') && !hasRelaxedSimd()) {
      throw new UnavailableError(`${kernel.name} needs relaxed SIMD, which this engine lacks.`);
    }
    this.#first = new Variants(kernel);
    this.#formula = formulaOf(kernel);
    this.#mostCheckedWork = Math.min(Math.max(ALWAYS_CHECKED_WORK, usualWork(kernel)), MOST_SANITIZED_WORK);
    const relaxed = relaxedBehaviours(this.#first.module).map(({ name }) => name);
    this.#traits = {
      ...distanceTraits(kernel, 'vast'),
      ...alignmentTraits(kernel),
      ...sharedTraits(kernel),
      ...(relaxed.length > 0 && { relaxed: ['native', ...relaxed] }),
    };
  }

  plan(options: PlanOptions): CasePlan {
    const { kernel } = this;
    const baked = kernel.template ? dependenciesOf(kernel, placeholdersIn(kernel.template)) : [];
    const plan = planCases(kernel, { traits: this.#traits, baked, canRun: (one) => !this.#lackOfRoom(one) }, options);
    const fitting = plan.cases.filter((testCase) => !this.#lackOfRoom(testCase));
    const left = plan.cases.filter((testCase) => this.#lackOfRoom(testCase));
    // A stride of 2²⁴ is no use to a module that could never hold it.
    const [missed] = left.filter(({ traits }) => !Object.values(traits).includes('vast'));
    if (missed) {
      plan.notChecked.push({
        name: 'wasm-memory-size',
        why: `${left.length} cases did not run. ${this.#lackOfRoom(missed)}`,
      });
    }
    const unchecked = fitting.filter((testCase) => !this.#checksAccesses(testCase));
    if (unchecked.length > 0 && usualWork(kernel) > MOST_SANITIZED_WORK) {
      const why =
        'the shapes that the manifest admits are too large for a check on each access; only guards were checked';
      plan.notChecked.push({ name: 'wasm-memory', why });
    } else if (unchecked.length > 0) {
      plan.notes.push('the largest cases ran between guards, without a check on each access');
    }
    return withWholeScratch(kernel, { ...plan, cases: fitting });
  }

  formula(testCase: Case): Formula {
    checkCase(this.kernel, { ...this.#traits, ...SCRATCH_TRAITS }, testCase);
    const lack = this.#lackOfRoom(testCase);
    if (lack) throw new UsageError(lack);
    return this.#formula;
  }

  slowdown(testCase: Case): number {
    const slow = testCase.traits.relaxed || this.#checksAccesses(testCase);
    return idleFactor(this.kernel, testCase) * (slow ? CHECKED_SLOWDOWN : 1);
  }

  async prepare(job: Job): Promise<Trial> {
    const { kernel } = this;
    const staged = stageCall(kernel, job, this.packers);
    const variants = await this.#variantsFor(staged);
    const relaxed = job.testCase.traits.relaxed === 'native' ? undefined : job.testCase.traits.relaxed;
    const plain = variants.under({});
    const runOn = (sanitizer: WasmSanitizer, jobs: Job[]) => {
      const calls = jobs.map((one) => (one === job ? staged : stageCall(kernel, one, this.packers)));
      return this.#runInTurn(variants, sanitizer, calls, sanitizer === plain);
    };
    const inTurn = (jobs: Job[], memory: boolean): Observation[] => {
      const checked = variants.under({ memory, relaxed });
      const observations = runOn(checked, jobs);
      let last = observations[observations.length - 1];
      if (last.faults.length === 0 && (relaxed || memory)) {
        const [native] = runOn(plain, [job]);
        const differs = (value: number, cell: number) => !Object.is(value, native.outputs.c?.values[cell]);
        if (!relaxed) last = native;
        else if (last.outputs.c.values.some(differs))
          last.blame = {
            kind: 'portability',
            message: `on ${relaxed}, where ${describeRelaxed(variants.module, relaxed)}`,
          };
      }
      return observations.with(-1, { ...last, notChecked: checked.notChecked });
    };
    const run = async () => inTurn([job], this.#checksAccesses(job.testCase))[0];
    let timed: (() => Fault | undefined) | undefined;
    const time = async (repeats: number) => {
      timed ??= this.#readyToCall(variants, plain, staged);
      const start = performance.now();
      for (let repeat = 0; repeat < repeats; repeat++) {
        const fault = timed();
        if (fault) throw new KernelError('trap', fault.message, fault.places);
      }
      return performance.now() - start;
    };
    const dirt = [...staged.buffers.values()].flatMap((buffer) => buffer.dirt ?? []);
    const filledBytes = dirt.reduce((sum, { length }) => sum + length, 0) * 2;
    return { run, runInTurn: async (jobs) => inTurn(jobs, false), time, filledBytes, dispose() {} };
  }

  dispose(): void {}

  #checksAccesses(testCase: Case): boolean {
    return workOf(this.kernel, testCase) <= this.#mostCheckedWork;
  }

  #lackOfRoom(testCase: Case): string | undefined {
    const { kernel } = this;
    const { initial, maximum = MOST_PAGES } = this.#first.module.memories[0];
    const call = callFor(kernel, testCase);
    const sizes = [
      ...bufferSizes(kernel, call).values(),
      ...Object.keys(kernel.scratch).map((name) => scratchBytes(kernel, scopeOf(kernel, call), name)),
    ];
    const margins = 4 * GUARD_BYTES + Number(kernel.contract.overread);
    const needed =
      sizes.reduce((sum, bytes) => sum + bytes + margins, 0) * (testCase.traits.before === 'larger' ? 16 : 1);
    const room = (Math.min(maximum, MOST_PAGES) - initial) * PAGE_BYTES;
    if (needed <= room) return undefined;
    const { m, n, k } = testCase;
    const fix = maximum < MOST_PAGES ? "Raise or remove the memory's maximum (--max-memory)" : 'Choose a smaller shape';
    return `${kernel.file}: the operands of ${m}×${n}×${k} need ${needed} bytes above the module's own memory, which can grow by ${Math.max(room, 0)}. ${fix}.`;
  }

  async #variantsFor({ call }: StagedCall): Promise<Variants> {
    const { template, name } = this.kernel;
    if (!template) return this.#first;
    if (!this.compile) throw new UnavailableError(`${name} is compiled for each shape, and there is no compiler here.`);
    const source = fillTemplate(template, scopeOf(this.kernel, call));
    const variants = this.#bySource.get(source.text) ?? new Variants(await this.compile(source));
    this.#bySource.set(source.text, variants);
    return variants;
  }

  #start({ module }: Variants, sanitizer: WasmSanitizer, calls: readonly StagedCall[], log?: TraceLog) {
    const { kernel } = this;
    const instance = startKernel(module, sanitizer, log);
    const addresses = allocate(kernel, instance, calls);
    const params = exportedFunction(module, kernel.entry)?.params ?? [];
    return { instance, place: (call: StagedCall) => placeCall(kernel, params, instance, call, addresses) };
  }

  #readyToCall(variants: Variants, sanitizer: WasmSanitizer, staged: StagedCall) {
    const { instance, place } = this.#start(variants, sanitizer, [staged]);
    const { args, write } = place(staged);
    write();
    return () => instance.call(this.kernel.entry, args);
  }

  #runInTurn(variants: Variants, sanitizer: WasmSanitizer, calls: StagedCall[], traces: boolean): Observation[] {
    const { instance, place } = this.#start(variants, sanitizer, calls, traces ? this.#log : undefined);
    const size = instance.memory.buffer.byteLength;
    const observations: Observation[] = [];
    for (const call of calls) {
      const { args, regions, write, observe } = place(call);
      write();
      const fault =
        instance.call(this.kernel.entry, args, regions) ?? (instance.memory.buffer.byteLength > size && GREW);
      observations.push(fault ? { outputs: {}, faults: [this.#inUserFiles(fault)] } : observe());
      if (observations[observations.length - 1].faults.length > 0) break;
    }
    return observations;
  }

  /** A source map's paths start from the source's folder. */
  #inUserFiles({ kind, message, places = [] }: Fault): Fault {
    const { file, sourceMap } = this.kernel;
    const moved = places.map((place) => ({ ...place, file: sourceMap ? includedPath(file, place.file) : place.file }));
    return { kind, message: kind === 'trap' ? harmless(message) : message, places: moved };
  }
}
