// An entry point made ready to run: its functions as closures, and the variables that they use.

import { ceilDiv, range } from '../../../src/integers.js';
import { parse } from '../../../src/wgsl/language/parse.js';
import { findEntry, numberAttribute, workgroupSizeOf } from '../../../src/wgsl/language/reflect.js';
import { initialValue, ModuleScope, qualifier } from '../../../src/wgsl/language/scope.js';
import type { Variable as Declared, Field, FunctionDeclaration } from '../../../src/wgsl/language/syntax.js';
import { WgslError } from '../../../src/wgsl/language/syntax.js';
import { checkValueSize, type Named } from '../../../src/wgsl/language/typed.js';
import { BranchLog } from './branches.js';
import { coordinatesOf, DispatchState, type Triple } from './dispatch-state.js';
import { type Lanes, type Register, runClosures } from './lanes.js';
import type { OwnVariable } from './references.js';
import { SharedVariable } from './shared-variable.js';
import { type CompiledFunction, compileFunction } from './statements.js';

/** Far above what any device allows, and low enough that a wild shader cannot exhaust memory. */
const MAX_INVOCATIONS = 4096;
const MAX_WORKGROUP_BYTES = 2 ** 20;
const MAX_REGISTER_SCALARS = 2 ** 25;

type BuiltinValue = (state: DispatchState, lane: number) => readonly number[];

const localId: BuiltinValue = (state, lane) => coordinatesOf(lane, state.workgroupSize);
const workgroupId: BuiltinValue = (state) => coordinatesOf(state.workgroup, state.grid);
const globalId: BuiltinValue = (state, lane) => {
  const group = workgroupId(state, lane);
  return localId(state, lane).map((local, axis) => group[axis] * state.workgroupSize[axis] + local);
};
const globalIndex: BuiltinValue = (state, lane) => {
  const [x, y, z] = globalId(state, lane);
  const [width, height] = state.grid.map((count, axis) => count * state.workgroupSize[axis]);
  return [x + width * (y + height * z)];
};

const BUILTIN_VALUES = new Map<string, BuiltinValue>([
  ['local_invocation_id', localId],
  ['local_invocation_index', (_, lane) => [lane]],
  ['global_invocation_id', globalId],
  ['global_invocation_index', globalIndex],
  ['workgroup_id', workgroupId],
  ['workgroup_index', (state) => [state.workgroup]],
  ['num_workgroups', (state) => state.grid],
  ['subgroup_size', (state) => [state.subgroups.size]],
  ['subgroup_invocation_id', (state, lane) => [state.subgroups.idOf(lane)]],
  ['subgroup_id', (state, lane) => [state.subgroups.subgroupOf(lane)]],
  ['num_subgroups', (state) => [ceilDiv(state.width, state.subgroups.size)]],
]);

export class Shader {
  readonly state: DispatchState;
  readonly branches = new BranchLog();
  readonly resources: { group: number; binding: number; variable: SharedVariable }[] = [];
  readonly #scope: ModuleScope;
  readonly #entry: FunctionDeclaration;
  readonly #main: CompiledFunction;
  readonly #inputs: BuiltinValue[];
  /** A function maps to undefined while it is being compiled. */
  readonly #functions = new Map<FunctionDeclaration, CompiledFunction | undefined>();
  readonly #globals = new Map<Named, Register[]>();
  readonly #constants = new Map<number | string, Register>();
  readonly #constantRegisters = new Set<Register>();
  /** Each gives a private or workgroup variable its initial value. */
  readonly #resets: (() => void)[] = [];
  #registerScalars = 0;

  /** Throws a WgslError for whatever it cannot run. */
  constructor(
    readonly source: string,
    entry: string,
    constants?: Readonly<Record<string, number>>,
  ) {
    this.#scope = new ModuleScope(parse(source), constants);
    this.#entry = findEntry(this.#scope.module, entry);
    this.state = new DispatchState(workgroupSizeOf(this.#scope, this.#entry));
    if (this.state.width > MAX_INVOCATIONS)
      throw new WgslError(`a workgroup of more than ${MAX_INVOCATIONS} invocations`, this.#entry);
    this.#inputs = this.#entry.parameters.flatMap((field) => this.#inputsOf(field));
    this.#main = this.functionFor(this.#entry);
  }

  get hasMatrices(): boolean {
    return this.#scope.module.enables.includes('chromium_experimental_subgroup_matrix');
  }

  /** The subgroup size that the entry point insists on. */
  get fixedSubgroupSize(): number | undefined {
    if (!this.#entry.attributes.has('subgroup_size')) return undefined;
    return numberAttribute(this.#scope, this.#entry, 'subgroup_size');
  }

  /** Throws a Finding at the first fault that no contract could excuse. The resources must be bound. */
  dispatch(grid: Triple, only?: { workgroup: number; lanes?: Lanes }): void {
    const { state } = this;
    const lanes = only?.lanes ?? Int32Array.from(range(state.width));
    const end = only ? only.workgroup + 1 : grid[0] * grid[1] * grid[2];
    const parameters = this.#main.parameters.flat();
    state.grid = grid;
    state.probing = only?.lanes !== undefined;
    for (state.workgroup = only?.workgroup ?? 0; state.workgroup < end; state.workgroup++) {
      state.strays.length = state.matrices.length = 0;
      for (const reset of this.#resets) reset();
      for (const lane of lanes) {
        let position = 0;
        for (const input of this.#inputs) for (const value of input(state, lane)) parameters[position++][lane] = value;
      }
      runClosures(this.#main.closures, lanes);
    }
  }

  newRegister(): Register {
    this.#registerScalars += this.state.width + 16;
    if (this.#registerScalars > MAX_REGISTER_SCALARS)
      throw new WgslError('so much function and private memory', this.#entry);
    return new Float64Array(this.state.width);
  }

  constant(value: number): Register {
    // A Map takes −0 for 0, and one NaN for another.
    const key = Number.isNaN(value) ? `NaN ${this.#constants.size}` : Object.is(value, -0) ? '-0' : value;
    const register = this.#constants.get(key) ?? this.newRegister().fill(value);
    this.#constants.set(key, register);
    this.#constantRegisters.add(register);
    return register;
  }

  constantIn(register: Register): number | undefined {
    return this.#constantRegisters.has(register) ? register[0] : undefined;
  }

  pointerTo(variable: OwnVariable | SharedVariable): Register[] {
    return [this.constant(this.state.variables.push(variable) - 1), this.constant(0)];
  }

  pointerToGlobal(named: Named): Register[] {
    const pointer = this.#globals.get(named) ?? this.pointerTo(this.#createGlobal(named));
    this.#globals.set(named, pointer);
    return pointer;
  }

  functionFor(declaration: FunctionDeclaration): CompiledFunction {
    if (!this.#functions.has(declaration)) {
      this.#functions.set(declaration, undefined);
      this.#functions.set(declaration, compileFunction(this, this.#scope, declaration));
    }
    const compiled = this.#functions.get(declaration);
    if (!compiled) throw new WgslError('recursion', declaration);
    return compiled;
  }

  #inputsOf(field: Field): BuiltinValue[] {
    const [builtin] = field.attributes.get('builtin') ?? [];
    const name = builtin?.kind === 'name' ? builtin.name : field.name;
    let type = this.#scope.module.declarations.get(field.type.name);
    if (type?.kind === 'alias') type = this.#scope.module.declarations.get(type.type.name);
    if (!builtin && type?.kind === 'struct') return type.members.flatMap((member) => this.#inputsOf(member));
    const value = builtin && BUILTIN_VALUES.get(name);
    if (!value) throw new WgslError(`the input ${name}`, field);
    return [value];
  }

  #createGlobal({ name, type, space = '' }: Named): OwnVariable | SharedVariable {
    const declaration = this.#scope.module.declarations.get(name) as Declared;
    if (space === 'private') {
      checkValueSize(type, declaration);
      const initial = initialValue(this.#scope, declaration);
      const registers = range(type.scalars).map(() => this.newRegister());
      this.#resets.push(() => {
        for (const [index, register] of registers.entries())
          register.fill(initial?.kind === 'constant' ? initial.values[index] : 0);
      });
      return { name, registers };
    }
    const writable = space === 'workgroup' || qualifier(declaration, 1) === 'read_write';
    const variable = new SharedVariable(this.state, name, type, space, writable);
    if (space === 'workgroup' && type.size <= MAX_WORKGROUP_BYTES) {
      variable.bind(new DataView(new ArrayBuffer(type.size)));
      this.#resets.push(() => variable.reset());
    } else if (space === 'storage' || space === 'uniform') {
      const [group, binding] = ['group', 'binding'].map((key) => numberAttribute(this.#scope, declaration, key));
      this.resources.push({ group, binding, variable });
    } else throw new WgslError(`the ${space} variable ${name}`, declaration);
    return variable;
  }
}
