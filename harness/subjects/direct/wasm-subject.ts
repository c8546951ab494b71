// A direct wasm kernel as the judge sees it. Every case has instances of its own, so that none depends on another.

import { KernelError, UnavailableError, UsageError } from '../../../src/errors.js';
import { scopeOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectWasmKernel } from '../../../src/manifest/direct/kernel.js';
import { dependenciesOf } from '../../../src/manifest/direct/names.js';
import { passesOf } from '../../../src/manifest/direct/passes.js';
import { fillTemplate, heapBytes, scratchBytes } from '../../../src/manifest/direct/values.js';
import type { MappedText } from '../../../src/text/mapped-text.js';
import { placeholdersIn } from '../../../src/text/placeholders.js';
import { PAGE_BYTES } from '../../../src/wasm/binary/module.js';
import { hasRelaxedSimd } from '../../../src/wasm/features.js';
import type { TraitTable } from '../../cases/levels.js';
import type { Case } from '../../model/case.js';
import type { Formula } from '../../model/problem.js';
import type { CasePlan, Host, Job, Observation, PlanOptions, Subject, Trial, Variant } from '../../model/subject.js';
import type { Warning } from '../../model/verdict.js';
import type { WasmChecks } from '../../sanitize/wasm/sanitizer.js';
import { HIGH_ADDRESS_TRAITS, highAddressWarning, highPlacings } from '../shared-checks/high-address.js';
import { sharedTraits } from '../shared-checks/index.js';
import { GUARD_BYTES } from '../staging/stage.js';
import { ALWAYS_CHECKED_WORK, idleFactor, MOST_SANITIZED_WORK, usualWork, workOf } from './budget.js';
import type { Packers } from './operands.js';
import { planCases } from './plan.js';
import { SCRATCH_TRAITS, withWholeScratch } from './scratch.js';
import { alignmentTraits, bufferSizes, callFor, checkCase, distanceTraits, formulaOf } from './traits.js';
import { TraceLog } from './wasm-instance.js';
import { type Machines, machinesFor } from './wasm-machines.js';
import { type BuiltPass, Variants, WasmRun } from './wasm-run.js';
import { type StagedCall, stageCall } from './wasm-trial.js';

const CHECKED_SLOWDOWN = 100;

/** Beyond this an address is negative as an i32. Only the suite `high-address` goes there. */
const MOST_PAGES = 2 ** 15;

const staleWarnings = ({ stale = [] }: DirectWasmKernel): Warning[] =>
  stale.map(({ module, newer }) => ({
    name: 'stale-build',
    message: `${module} is older than ${newer.join(', ')}, so what was checked may not be what the source says. Build it again.`,
    places: [{ file: newer[0] }],
  }));

export class DirectWasmSubject implements Subject {
  readonly #formula: Formula;
  readonly #traits: TraitTable;
  /** As built for the smallest case. */
  readonly #first: BuiltPass[];
  readonly #bySource = new Map<string, Variants>();
  readonly #machines: Machines;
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
    const byFile = new Map<string, Variants>();
    this.#first = passesOf(kernel).map((pass) => {
      const variants = byFile.get(pass.file) ?? new Variants(pass, kernel.contract.heap !== undefined);
      byFile.set(pass.file, variants);
      return { pass, variants };
    });
    this.#formula = formulaOf(kernel);
    this.#mostCheckedWork = Math.min(Math.max(ALWAYS_CHECKED_WORK, usualWork(kernel)), MOST_SANITIZED_WORK);
    this.#machines = machinesFor(
      kernel.contract,
      this.#first.map(({ variants }) => variants.module),
    );
    const relaxed = this.#machines.names;
    const growsHigh = this.#first.every(
      ({ variants }) => (variants.module.memories[0].maximum ?? Infinity) > MOST_PAGES,
    );
    this.#traits = {
      ...distanceTraits(kernel, 'vast'),
      ...alignmentTraits(kernel),
      ...sharedTraits(kernel),
      ...(growsHigh && HIGH_ADDRESS_TRAITS),
      ...(relaxed.length > 0 && { relaxed: ['native', ...relaxed] }),
    };
  }

  plan(options: PlanOptions): CasePlan {
    const { kernel } = this;
    const baked = dependenciesOf(
      kernel,
      this.#first.flatMap(({ pass }) => (pass.template ? placeholdersIn(pass.template) : [])),
    );
    const plan = planCases(kernel, { traits: this.#traits, baked, canRun: (one) => !this.#lackOfRoom(one) }, options);
    plan.notes.push(...this.#machines.notes);
    plan.warnings = [...(plan.warnings ?? []), ...staleWarnings(kernel)];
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
    const slow = testCase.traits.relaxed || this.#machines.standIn || this.#checksAccesses(testCase);
    return idleFactor(this.kernel, testCase) * (slow ? CHECKED_SLOWDOWN : 1);
  }

  async prepare(job: Job): Promise<Trial> {
    const { kernel } = this;
    const staged = stageCall(kernel, job, this.packers);
    const passes = await this.#builtFor(staged);
    const { standIn, describe, names } = this.#machines;
    const relaxed = job.testCase.traits.relaxed === 'native' ? undefined : job.testCase.traits.relaxed;
    for (const { variants } of passes) variants.under({});
    const runOn = (checks: WasmChecks | undefined, jobs: Job[]) => {
      const calls = jobs.map((one) => (one === job ? staged : stageCall(kernel, one, this.packers)));
      const trace = checks?.memory || relaxed ? undefined : job.trace;
      return new WasmRun(kernel, passes, checks ?? { relaxed: standIn }, calls, checks ? undefined : this.#log, trace);
    };
    const inTurn = (jobs: Job[], memory: boolean): Observation[] => {
      const checked = runOn({ memory, relaxed: relaxed ?? standIn }, jobs);
      const observations = checked.observeEach();
      let last = observations[observations.length - 1];
      if (last.faults.length === 0 && (relaxed || memory)) {
        const [native] = runOn(undefined, [job]).observeEach();
        const differs = (value: number, cell: number) => !Object.is(value, native.outputs.c?.values[cell]);
        if (!relaxed) last = native;
        else if (last.outputs.c.values.some(differs))
          last.blame = {
            kind: 'portability',
            message: `on ${relaxed}, where ${describe(relaxed)}`,
          };
      }
      return observations.with(-1, { ...last, notChecked: checked.notChecked });
    };
    let timed: { instances: WasmRun; timer: ReturnType<WasmRun['timer']> } | undefined;
    const run = async (): Promise<Observation> => {
      const memory = this.#checksAccesses(job.testCase);
      // New instances would need as much fresh memory again, and that is most of a large product's cost.
      const [observation] = timed && !memory ? timed.instances.observeEach() : inTurn([job], memory);
      if (job.testCase.traits.address !== 'high' || observation.faults.length > 0) return observation;
      return { ...observation, variants: this.#atHighAddresses(passes, staged) };
    };
    const time = async (repeats: number) => {
      if (standIn) throw new UnavailableError(`it is meant for ${names.join(', ')}, and this engine behaves otherwise`);
      if (!timed) {
        const instances = new WasmRun(kernel, passes, {}, [staged]);
        timed = { instances, timer: instances.timer() };
      }
      const result = timed.timer(repeats);
      if (typeof result === 'number') return result;
      throw new KernelError('trap', result.message, result.places);
    };
    const dirt = [...staged.buffers.values()].flatMap((buffer) => buffer.dirt ?? []);
    const scratch = [...staged.buffers.values()].filter((buffer) => buffer.dirt);
    const carried = (passes.length - 1) * scratch.reduce((sum, { bytes }) => sum + bytes, 0);
    const filledBytes = dirt.reduce((sum, { length }) => sum + length, carried) * 2;
    return { run, runInTurn: async (jobs) => inTurn(jobs, false), time, filledBytes, dispose() {} };
  }

  dispose(): void {}

  /** Each access is checked, which also stops a loop that runs away. Nothing, if the memory cannot grow that far. */
  #atHighAddresses(passes: readonly BuiltPass[], staged: StagedCall): Variant[] {
    const placings = highPlacings([...staged.buffers.keys()]);
    const calls = placings.map((high) => ({ ...staged, high }));
    const checks = { memory: true, relaxed: this.#machines.standIn };
    try {
      return new WasmRun(this.kernel, passes, checks, calls)
        .observeEach()
        .map((one, at) => ({ ...one, warning: highAddressWarning(placings[at]) }));
    } catch (error) {
      if (error instanceof KernelError && error.kind === 'limit') return [];
      throw error;
    }
  }

  #checksAccesses(testCase: Case): boolean {
    return workOf(this.kernel, testCase) <= this.#mostCheckedWork;
  }

  #lackOfRoom(testCase: Case): string | undefined {
    const { kernel } = this;
    const memories = this.#first.map(({ variants }) => variants.module.memories[0]);
    const initial = Math.max(...memories.map((memory) => memory.initial));
    const maximum = Math.min(...memories.map((memory) => memory.maximum ?? MOST_PAGES));
    const call = callFor(kernel, testCase);
    const sizes = [
      ...bufferSizes(kernel, call).values(),
      ...(kernel.contract.heap === undefined
        ? []
        : [(heapBytes(kernel, scopeOf(kernel, call)) + PAGE_BYTES) * (testCase.traits.before ? 2 : 1)]),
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

  async #builtFor({ call }: StagedCall): Promise<BuiltPass[]> {
    const passes: BuiltPass[] = [];
    for (const { pass, variants } of this.#first)
      passes.push({
        pass,
        variants: pass.template ? await this.#compiled(fillTemplate(pass.template, scopeOf(pass, call))) : variants,
      });
    return passes;
  }

  async #compiled(source: MappedText): Promise<Variants> {
    const { name } = this.kernel;
    if (!this.compile) throw new UnavailableError(`${name} is compiled for each shape, and there is no compiler here.`);
    const key = `${source.files[0].name}\n${source.text}`;
    const variants =
      this.#bySource.get(key) ??
      new Variants(await this.compile(source), this.kernel.contract.heap !== undefined, source);
    this.#bySource.set(key, variants);
    return variants;
  }
}
