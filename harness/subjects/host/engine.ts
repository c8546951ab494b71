// Calls a host kernel's function: gives it the operands by name, and reads the C that it returns.

import { KernelError, messageOf, UnavailableError } from '../../../src/errors.js';
import type { Call } from '../../../src/manifest/direct/geometry.js';
import { scopeOf } from '../../../src/manifest/direct/geometry.js';
import { bufferLength } from '../../../src/manifest/fields/buffers.js';
import type { HostKernel } from '../../../src/manifest/host.js';
import { decode, storageArrayOf } from '../../../src/tensor/codec.js';
import { bytesFor } from '../../../src/tensor/element-type.js';
import { compileErrorOf } from '../../../src/wgsl/device.js';
import type { Case } from '../../model/case.js';
import type { HostFunction, HostRuntime, Job, Observation, RealGpu } from '../../model/subject.js';
import type { Fault } from '../../model/verdict.js';
import { arrayKindOf, stageBuffer } from '../direct/operands.js';
import { bufferSizes, callFor } from '../direct/traits.js';
import { writePieces } from '../staging/transfer.js';
import { WatchedGpu } from './gpu/adapter.js';
import { type Interpreter, Recording, recorded } from './gpu/recording.js';
import { framesOf, placeInShader } from './places.js';

const NO_MARGINS = { front: 0, back: 0 };

export interface Outcome extends Observation {
  recording: Recording;
}

/** A call's arguments, apart from `gpu`. */
interface Request {
  call: Call;
  buffers: Map<string, Uint8Array>;
}

/** The function under one setting of the adapter. The module is loaded at the first call. */
export class Engine {
  readonly watched: WatchedGpu;
  #run?: Promise<HostFunction>;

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

  call(job: Job, interpreter?: Interpreter): Promise<Outcome> {
    const call = callFor(this.kernel, job.testCase, job.problem);
    const inputs = [...bufferSizes(this.kernel, call).keys()].filter(
      (name) => name !== 'c' || 'c' in job.problem.values,
    );
    const buffers = inputs.map((name) => {
      const staged = stageBuffer(this.kernel, name, call, job, NO_MARGINS);
      const bytes = new Uint8Array(staged.bytes);
      writePieces(staged, bytes, 0);
      return [name, bytes] as const;
    });
    return this.#call({ call, buffers: new Map(buffers) }, interpreter, true);
  }

  /** With zeros for operands, and no look at the result. */
  callBlank(testCase: Case): Promise<Outcome> {
    const { kernel } = this;
    const call = callFor(kernel, testCase);
    const addsC = kernel.epilogue.some((step) => Object.values(step).slice(1).includes('c'));
    const buffers = [...bufferSizes(kernel, call)].flatMap(([name, bytes]) => {
      const length = kernel.storage?.buffers[name] ? bufferLength(kernel.storage, name, scopeOf(kernel, call)) : bytes;
      return name === 'c' && !addsC ? [] : [[name, new Uint8Array(length)] as const];
    });
    return this.#call({ call, buffers: new Map(buffers) }, undefined, false);
  }

  async #call({ call, buffers }: Request, interpreter: Interpreter | undefined, judged: boolean): Promise<Outcome> {
    const { kernel, watched } = this;
    const arrays = [...buffers].map(([name, bytes]) => {
      const View = arrayKindOf(kernel, name);
      return [
        name,
        new View(
          (judged ? bytes.slice() : bytes).buffer as ArrayBuffer,
          0,
          Math.floor(bytes.length / View.BYTES_PER_ELEMENT),
        ),
      ] as const;
    });
    const recording = new Recording(interpreter);
    let result: unknown;
    let thrown: Fault | undefined;
    await recorded(recording, async () => {
      this.#run ??= this.runtime.load(kernel, watched.gpu);
      try {
        const run = await this.#run;
        result = await run({ ...call.scalars, ...Object.fromEntries(arrays), ...call.sizes, gpu: watched.gpu });
      } catch (error) {
        thrown = await this.#faultOf(error);
      }
    });
    const stopped = await recording.finish().then(
      () => undefined,
      (error) => this.#faultOf(error),
    );
    const fault = (await this.#deviceFault(recording)) ?? stopped ?? thrown;
    if (fault || !judged) return { recording, outputs: {}, faults: fault ? [fault] : [] };
    const isChanged = ([name, { buffer }]: (typeof arrays)[number]) => {
      const before = buffers.get(name);
      // An array that was transferred to a worker is empty, and has not changed.
      return name !== 'c' && buffer.byteLength > 0 && new Uint8Array(buffer).some((byte, at) => byte !== before?.[at]);
    };
    const [changed] = arrays.find(isChanged) ?? [];
    if (changed)
      return {
        recording,
        outputs: {},
        faults: [{ kind: 'input-changed', message: `the call changed its input ${changed}` }],
      };
    return { recording, ...this.#read(result, call) };
  }

  async #faultOf(error: unknown): Promise<Fault> {
    if (this.source instanceof UnavailableError && this.watched.adapterRequests > 0) throw this.source;
    if (error instanceof KernelError) return { kind: error.kind, message: error.message, places: error.places };
    // A module that cannot be loaded is no fault of one case.
    await this.#run;
    const places = error instanceof Error ? framesOf(error, this.runtime) : [];
    const kind = this.watched.refusedLimits ? 'limit' : 'trap';
    const excuse =
      kind === 'limit'
        ? ' Ask for no more than the adapter has, or state the need under "limits" in the contract.'
        : '';
    return { kind, message: `the call was rejected: ${messageOf(error)}${excuse}`, places };
  }

  /** An error of WebGPU's says more than what the engine threw because of it. */
  async #deviceFault({ devices, modules, breaches, dispatches }: Recording): Promise<Fault | undefined> {
    const error = (await Promise.all([...devices].map((device) => device.takeError()))).find(Boolean);
    if (!error) return breaches[0] ? { kind: 'trap', message: `WebGPU refuses the call: ${breaches[0]}` } : undefined;
    for (const shader of modules) {
      const refusal = await compileErrorOf(shader.module);
      const places = refusal?.places.map(({ line = 1, column = 1 }) => placeInShader(shader, line, column));
      // Other shapes may generate shaders that compile, so the run goes on.
      if (refusal) return { kind: 'trap', message: `a generated shader does not compile: ${refusal.message}`, places };
    }
    const places = dispatches.length === 1 ? framesOf(dispatches[0].origin, this.runtime) : [];
    return { kind: error.kind, message: `WebGPU refuses the call: ${error.message}`, places };
  }

  /** An array of C's own storage holds its bits, and any other array its numbers. */
  #read(result: unknown, { sizes: { m, n, batch } }: Call): Observation {
    const type = this.kernel.types.c;
    const cells = batch * m * n;
    const wrong = (what: string): Observation => {
      const shape = `${batch > 1 ? `${batch}×` : ''}${m}×${n}`;
      return {
        outputs: {},
        faults: [
          {
            kind: 'mismatch',
            message: `the call returned ${what}, and C is a typed array of ${shape} = ${cells} values`,
          },
        ],
      };
    };
    if (!Array.isArray(result) && !(ArrayBuffer.isView(result) && 'length' in result))
      return wrong(
        result === undefined || result === null ? 'nothing' : `a value of the type ${Object(result).constructor?.name}`,
      );
    const array = result as ArrayLike<number> & ArrayBufferView;
    const holdsBits = result instanceof storageArrayOf(type);
    if (holdsBits ? array.byteLength !== bytesFor(type, cells) : array.length !== cells)
      return wrong(`an array of length ${array.length}`);
    const values = holdsBits
      ? decode(type, new Uint8Array(array.buffer, array.byteOffset, array.byteLength), cells)
      : Float64Array.from(array, Number);
    return { outputs: { c: { values } }, faults: [] };
  }
}
