// Binds a graph's steps to a backend, and runs them.

import type { Backend, Plan } from '../backend.js';
import { UsageError } from '../errors.js';
import { type KernelChoice, lowerProgram } from '../fused/run-ops.js';
import { suggest } from '../suggest.js';
import { Descriptor } from '../tensor/descriptor.js';
import { checkBackend, checkLive, Tensor } from '../tensor/device-tensor.js';
import { flatValues, type HostTensor, type TensorData } from '../tensor/host-tensor.js';
import { sameLengths } from '../tensor/lengths.js';
import { runElementwise } from './device-kernels.js';
import { lowerElementwise } from './elementwise.js';
import { GraphNode, type Source } from './node.js';
import { programsOf } from './products.js';
import { describeSteps, type GraphStep, schedule } from './schedule.js';

export interface CompileOptions extends KernelChoice {
  /** False runs every elementwise step on its own. */
  fuse?: boolean;
}

/** One node, or several in an array or under names. */
export type GraphOutputs = GraphNode | readonly GraphNode[] | { readonly [name: string]: GraphNode };

export type GraphResults<O> =
  O extends GraphNode<infer T, infer R> ? HostTensor<T, R> : { -readonly [K in keyof O]: GraphResults<O[K]> };

export type GraphInputs = Readonly<Record<string, TensorData | Tensor>>;

function nodesOf(outputs: GraphOutputs): GraphNode[] {
  const nodes = outputs instanceof GraphNode ? [outputs] : Object.values(outputs ?? {});
  if (nodes.length === 0 || !nodes.every((node) => node instanceof GraphNode)) {
    throw new UsageError(`compile needs a graph node, or an array or object of them, but got ${outputs}.`);
  }
  return nodes;
}

export async function compile<const O extends GraphOutputs>(
  backend: Backend,
  outputs: O,
  options: CompileOptions = {},
): Promise<CompiledGraph<O>> {
  checkBackend(backend);
  return CompiledGraph.create(backend, outputs, options);
}

/** Owns a tensor for every step until it is disposed. */
export class CompiledGraph<O extends GraphOutputs = GraphOutputs> {
  readonly #backend: Backend;
  readonly #outputs: O;
  readonly #steps: readonly GraphStep[];
  readonly #tensors = new Map<GraphNode, Tensor>();
  readonly #inputs = new Map<string, Tensor>();
  readonly #given = new Set<string>();
  readonly #plans: Plan[] = [];
  #disposed = false;

  private constructor(backend: Backend, outputs: O, fuse: boolean) {
    this.#backend = backend;
    this.#steps = schedule(nodesOf(outputs), fuse);
    this.#outputs = outputs;
  }

  static async create<O extends GraphOutputs>(backend: Backend, outputs: O, { fuse = true, kernel }: CompileOptions) {
    const compiled = new CompiledGraph(backend, outputs, fuse);
    try {
      for (const step of compiled.#steps) await compiled.#lower(step, kernel);
      await Promise.all(compiled.#plans.map((plan) => plan.prepare()));
    } catch (error) {
      compiled.dispose();
      throw error;
    }
    return compiled;
  }

  /** The steps in running order, with each product's op list. */
  get plan(): string {
    return describeSteps(this.#steps, nodesOf(this.#outputs));
  }

  /** An input that is left out keeps its values from the run before. */
  async run(inputs: GraphInputs = {}): Promise<GraphResults<O>> {
    const loads = this.#loadsFor(inputs);
    // Nothing waits until all is queued, so that runs which overlap in time do not mix their values.
    const work = [...loads.map((load) => load()), ...this.#plans.map((plan) => plan.run())];
    const reads = nodesOf(this.#outputs).map((node) => this.#tensorOf(node).read());
    const [results] = await Promise.all([Promise.all(reads), ...work]);
    const named = () => Object.fromEntries(Object.keys(this.#outputs).map((name, index) => [name, results[index]]));
    const shaped = this.#outputs instanceof GraphNode ? results[0] : Array.isArray(this.#outputs) ? results : named();
    return shaped as GraphResults<O>;
  }

  /** Milliseconds that `repeats` runs on the last inputs take together, transfers aside. */
  async time(repeats = 1): Promise<number> {
    this.#loadsFor({});
    if (!Number.isInteger(repeats) || repeats < 1) {
      throw new UsageError(`repeats must be a whole number from 1 up, but got ${repeats}.`);
    }
    let total = 0;
    for (const plan of this.#plans) total += await plan.time(repeats);
    return total;
  }

  dispose(): void {
    this.#disposed = true;
    for (const owned of [...this.#plans, ...this.#tensors.values()]) owned.dispose();
  }

  #tensorOf(node: GraphNode): Tensor {
    return this.#tensors.get(node) as Tensor;
  }

  async #lower(step: GraphStep, kernel: CompileOptions['kernel']): Promise<void> {
    const { node } = step;
    const output = Tensor.allocate(this.#backend, Descriptor.packedRight(node.type, node.lengths));
    this.#tensors.set(node, output);
    if (step.kind === 'source') {
      await this.#initialize(output, step.source);
    } else if (step.kind === 'map') {
      const inputs = step.operands.map((operand) => this.#tensorOf(operand).broadcastTo(node.lengths));
      this.#plans.push(lowerElementwise({ op: step.op, output, inputs }));
    } else {
      for (const program of programsOf(node, step.ops, (operand) => this.#tensorOf(operand))) {
        this.#plans.push(await lowerProgram(this.#backend, program, { kernel }));
      }
    }
  }

  async #initialize(output: Tensor, source: Source): Promise<void> {
    if (source.op === 'input') {
      if (this.#inputs.has(source.name))
        throw new UsageError(`Two inputs are named '${source.name}'. Rename one, or use one node twice.`);
      this.#inputs.set(source.name, output);
    } else if ('draw' in source) {
      output.write(source.draw(source.seed ?? 0).host());
    } else {
      await runElementwise({ ...source, output });
    }
  }

  /** Checks every input before any is written. */
  #loadsFor(inputs: GraphInputs): (() => unknown)[] {
    if (this.#disposed) throw new UsageError('The compiled graph was used after it was disposed.');
    const loads = Object.entries(inputs).map(([name, data]) => this.#loadFor(name, data));
    const missing = [...this.#inputs.keys()].filter((name) => !Object.hasOwn(inputs, name) && !this.#given.has(name));
    if (missing.length > 0)
      throw new UsageError(`These inputs have no values yet: ${missing.join(', ')}. Give them to run.`);
    for (const name of Object.keys(inputs)) this.#given.add(name);
    return loads;
  }

  #loadFor(name: string, data: TensorData | Tensor): () => unknown {
    const output = this.#inputs.get(name);
    if (!output) throw new UsageError(`The graph has no input '${name}'. ${suggest(name, [...this.#inputs.keys()])}`);
    if (!(data instanceof Tensor)) {
      const values = flatValues(data, output.lengths, `The input '${name}'`);
      return () => output.write(values);
    }
    checkLive(data);
    if (data.backend !== this.#backend) throw new UsageError(`The input '${name}' is a tensor of another backend.`);
    if (data.type !== output.type || !sameLengths(data.lengths, output.lengths)) {
      const wanted = `${output.type}[${output.lengths.join(', ')}]`;
      throw new UsageError(`The input '${name}' must be ${wanted}, but got ${data.descriptor}.`);
    }
    return () => runElementwise({ op: 'copy', output, inputs: [data] });
  }
}
