// Calls a host kernel's function with a watched GPU, and turns whatever goes wrong in the call into a fault.

import { KernelError, messageOf, UnavailableError } from '../../../src/errors.js';
import type { HostKernel } from '../../../src/manifest/host.js';
import { compileErrorOf } from '../../../src/wgsl/device.js';
import type { Case } from '../../model/case.js';
import type { HostFunction, HostRuntime, Job, Observation, RealGpu } from '../../model/subject.js';
import type { Fault } from '../../model/verdict.js';
import { argumentsOf, blankRequestFor, changedInput, readResult, requestFor } from './arguments.js';
import { FULL, WatchedGpu } from './gpu/adapter.js';
import { type Interpreter, Recording, recorded } from './gpu/recording.js';
import { real } from './gpu/stand-in.js';
import { framesOf, placeInShader } from './places.js';

export interface Outcome extends Observation {
  recording: Recording;
}

/** The function under one setting of the adapter. The module is loaded at the first call. */
export class Engine {
  readonly watched: WatchedGpu;
  #run?: Promise<HostFunction>;
  /** The first error that nothing caught since the last call's end. */
  #stray?: { error: unknown };
  /** Ends the wait for a call, whose promise may never settle after such an error. */
  #giveUp = () => {};

  /** `source` is the error that says why, if the machine has no adapter. */
  constructor(
    private readonly kernel: HostKernel,
    private readonly runtime: HostRuntime,
    private readonly source: RealGpu | UnavailableError,
    readonly setting: string,
    dry = false,
  ) {
    const options = { setting, dry, limits: kernel.contract.limits };
    this.watched = new WatchedGpu(source instanceof UnavailableError ? undefined : source, options);
  }

  get isLoaded(): boolean {
    return this.#run !== undefined;
  }

  async call(job: Job, interpreter?: Interpreter): Promise<Outcome> {
    const request = requestFor(this.kernel, job);
    const given = argumentsOf(this.kernel, request, this.watched.gpu);
    const { recording, result, fault } = await this.#call({ ...given }, interpreter);
    if (fault) return { recording, outputs: {}, faults: [fault] };
    const changed = changedInput(request, given);
    if (!changed) return { recording, ...readResult(this.kernel, request, result) };
    const message = `the call changed its input ${changed}`;
    return { recording, outputs: {}, faults: [{ kind: 'input-changed', message }] };
  }

  /** With blank operands, and no look at the result. */
  callBlank(testCase: Case): Promise<{ recording: Recording; fault?: Fault }> {
    return this.#call(argumentsOf(this.kernel, blankRequestFor(this.kernel, testCase), this.watched.gpu, false));
  }

  #load(): Promise<HostFunction> {
    this.runtime.onStrayError?.((error) => {
      this.#stray ??= { error };
      this.#giveUp();
    });
    return this.runtime.load(this.kernel, this.watched.gpu);
  }

  async #call(given: Record<string, unknown>, interpreter?: Interpreter) {
    const recording = new Recording(interpreter);
    let result: unknown;
    const thrown = await recorded(recording, async () => {
      this.#run ??= this.#load();
      const run = await this.#run;
      const givenUp = new Promise<void>((resolve) => {
        this.#giveUp = resolve;
      });
      result = await Promise.race([run(given), givenUp]);
    }).catch((error) => this.#faultOf(error, 'the call was rejected'));
    const stopped = await recording.finish().catch((error) => this.#faultOf(error, 'the call was rejected'));
    const ofDevice = await this.#deviceFault(recording);
    const ofStray = await this.#strayFault(recording);
    return { recording, result, fault: ofDevice ?? stopped ?? thrown ?? ofStray ?? undefined };
  }

  async #strayFault({ devices }: Recording): Promise<Fault | undefined> {
    // A rejection counts as unhandled only after a turn of the event loop, which asking a device for errors takes.
    if (devices.size === 0 && this.runtime.onStrayError) await new Promise((turned) => setTimeout(turned));
    const stray = this.#stray;
    this.#stray = undefined;
    return stray && this.#faultOf(stray.error, 'nothing caught an error during the call');
  }

  async #faultOf(error: unknown, what: string): Promise<Fault> {
    if (this.source instanceof UnavailableError && this.watched.adapterRequests > 0) throw this.source;
    if (error instanceof KernelError) return { kind: error.kind, message: error.message, places: error.places };
    // An engine cannot import our class, so it goes by the name. On a lesser adapter this is a refusal like any other.
    if (this.setting === FULL && error instanceof Error && error.name === 'UnavailableError')
      throw new UnavailableError(error.message);
    // A module that cannot be loaded is no fault of one case.
    await this.#run;
    const places = error instanceof Error ? framesOf(error, this.runtime) : [];
    const message = `${what}: ${messageOf(error)}`;
    if (!this.watched.refusedLimits) return { kind: 'trap', message, places };
    const advice = 'Ask for no more than the adapter has, or state the need under "limits" in the contract.';
    return { kind: 'limit', message: `${message} ${advice}`, places };
  }

  /** An error of WebGPU's says more than what the engine threw because of it. */
  async #deviceFault({ devices, modules, breaches, dispatches }: Recording): Promise<Fault | undefined> {
    const error = (await Promise.all([...devices].map((device) => device.takeError()))).find(Boolean);
    if (!error) return breaches[0] ? { kind: 'trap', message: `WebGPU refuses the call: ${breaches[0]}` } : undefined;
    // An earlier call may have made the module, and the engine kept its pipeline.
    for (const shader of new Set([...modules, ...dispatches.map(({ program }) => program)])) {
      const refusal = await compileErrorOf(real(shader.module));
      const places = refusal?.places.map(({ line = 1, column = 1 }) => placeInShader(shader, line, column));
      // Other shapes may generate shaders that compile, so the run goes on.
      if (refusal) return { kind: 'trap', message: `a generated shader does not compile: ${refusal.message}`, places };
    }
    const places = dispatches.length === 1 ? framesOf(dispatches[0].origin, this.runtime) : [];
    return { kind: error.kind, message: `WebGPU refuses the call: ${error.message}`, places };
  }
}
