// Runs one case of a host kernel, on the device or in the interpreter, and looks for the cause of wrong values.

import type { HostKernel } from '../../../src/manifest/host.js';
import { decode } from '../../../src/tensor/codec.js';
import { bytesFor } from '../../../src/tensor/element-type.js';
import { placeAt } from '../../../src/text/code-frame.js';
import type { HostRuntime, Job, Observation, Output, Variant } from '../../model/subject.js';
import type { NotChecked } from '../../model/verdict.js';
import { errorShare } from '../../reference/error-share.js';
import type { Device } from '../../sanitize/wgsl/backend.js';
import { subgroupSizeOf } from '../../sanitize/wgsl/cases.js';
import type { Driver } from '../../sanitize/wgsl/driver.js';
import { extensionWarnings } from '../../sanitize/wgsl/extension-warnings.js';
import type { Engine, Outcome } from './engine.js';
import { CallInterpreter, type InterpreterOptions, UNWRITTEN_BYTE } from './interpreter.js';
import { describeDispatch, framesOf, shaderName } from './places.js';
import { interpretedWork } from './shader-facts.js';

/** A wrong result of the device is run again in the interpreter, up to this much work. */
const MOST_DIAGNOSED_WORK = 2 ** 20;
const MOST_SUSPECTS = 4;
const MOST_DISPATCHES_NAMED = 4;

const NO_GPU_WORK: NotChecked = {
  name: 'host-gpu',
  why: 'A call ran no shader, so only its values were judged. Stray accesses and races were not looked for.',
};

const KEPT_DEVICE: NotChecked = {
  name: 'host-adapters',
  why: 'The function keeps its first device, so lesser adapters were not tried. Give it a manifest, and each gets a new process.',
};

export class HostTrial {
  constructor(
    private readonly kernel: HostKernel,
    private readonly engine: Engine,
    private readonly runtime: HostRuntime,
    private readonly device: Device,
    private readonly job: Job,
  ) {}

  async onDevice(): Promise<Observation> {
    return this.#explained(await this.engine.call(this.job));
  }

  async interpreted(driver: Driver): Promise<Observation> {
    const subgroupSize = subgroupSizeOf(this.job.testCase.traits);
    const { outcome, interpreter } = await this.#interpret({ driver, subgroupSize });
    const { notChecked, blame } = interpreter;
    const variants: Variant[] = [];
    for (const [follows, variant] of outcome.faults.length === 0 ? interpreter.variants : []) {
      const { outputs, faults } = (await this.#interpret({ driver, subgroupSize, follows })).outcome;
      variants.push({ ...variant, outputs, faults });
    }
    const programs = new Map(outcome.recording.dispatches.map(({ program }) => [program.source, program]));
    const ofSources = [...programs.values()].flatMap(({ source, label, constants }) =>
      extensionWarnings(source, (offset) => placeAt(shaderName(label), source, offset), constants),
    );
    return this.#explained({
      ...outcome,
      notChecked,
      blame,
      variants,
      warnings: [...interpreter.warnings, ...ofSources],
    });
  }

  async #interpret(options: Partial<InterpreterOptions>) {
    const { overread, races, subgroups } = this.kernel.contract;
    const interpreter = new CallInterpreter({
      device: this.device,
      excuses: { overread: overread === 'any', sameValueRaces: races === 'same-value' },
      subgroupSizes: subgroups,
      framesOf: ({ origin }) => framesOf(origin, this.runtime),
      ...options,
    });
    const outcome = await this.engine.call(this.job, interpreter);
    return { interpreter, outcome: { ...outcome, faults: [...interpreter.faults, ...outcome.faults] } };
  }

  isWrong(output?: Output): boolean {
    const [expected] = this.job.expected;
    return Boolean(expected && output?.values.some((value, cell) => errorShare(value, expected, cell) > 1));
  }

  async #explained({ recording, ...observation }: Outcome): Promise<Observation> {
    const { dispatches, devices } = recording;
    const notChecked = [...(observation.notChecked ?? [])];
    if (dispatches.length === 0 && observation.faults.length === 0 && this.job.testCase.k > 0)
      notChecked.push(NO_GPU_WORK);
    if ([...devices].some(({ setting }) => setting !== this.engine.setting)) notChecked.push(KEPT_DEVICE);
    const seen = { ...observation, notChecked };
    if (dispatches.length === 0 || seen.faults.length > 0) return seen;
    const named = dispatches.slice(0, MOST_DISPATCHES_NAMED);
    const context = () => ({
      message: `The call ran ${named.map((one, index) => describeDispatch(one, index, dispatches.length)).join(', ')}.`,
      places: named.flatMap(({ origin }) => framesOf(origin, this.runtime)),
    });
    const isDiagnosed = !seen.blame && interpretedWork(this.job.testCase, dispatches) <= MOST_DIAGNOSED_WORK;
    return isDiagnosed && this.isWrong(seen.outputs.c)
      ? { ...(await this.#diagnosed(seen)), context }
      : { ...seen, context };
  }

  /** Finds the cells that no shader wrote, and a read of stale bytes without which the result is right. */
  async #diagnosed(seen: Observation): Promise<Observation> {
    // Its own findings are left to the sanitized cases, so stray loads go on with zeros, as on a device.
    const lenient = { excuses: { overread: true, sameValueRaces: true } };
    const { outcome, interpreter } = await this.#interpret({ ...lenient, marksUnwritten: true });
    const type = this.kernel.types.c;
    const [marker] = decode(type, new Uint8Array(bytesFor(type, 1)).fill(UNWRITTEN_BYTE), 1);
    const untouched =
      outcome.outputs.c && Uint8Array.from(outcome.outputs.c.values, (value) => Number(value === marker));
    if (untouched?.includes(1)) return { ...seen, outputs: { c: { ...seen.outputs.c, untouched } } };
    for (const { key, variable, places } of [...interpreter.written.staleReads.values()].slice(0, MOST_SUSPECTS)) {
      const { c } = (await this.#interpret({ ...lenient, cleans: key })).outcome.outputs;
      if (!c || this.isWrong(c)) continue;
      const message = `${variable} is read where an earlier call left its values, and with zeros there the result is right. Clear a buffer that is used again, or write it before it is read.`;
      return { ...seen, blame: { kind: 'state', message, places } };
    }
    return seen;
  }
}
