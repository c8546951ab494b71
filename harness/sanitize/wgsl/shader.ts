// An entry point made ready to run: its functions as steps, and the variables that they use.

import { ceilDiv, range } from '../../../src/integers.js';
import { parse } from '../../../src/wgsl/language/parse.js';
import { findEntry, numberAttribute, workgroupSizeOf } from '../../../src/wgsl/language/reflect.js';
import { initialValue, ModuleScope, qualifier } from '../../../src/wgsl/language/scope.js';
import {
  type Variable as Declared,
  type Field,
  type FunctionDeclaration,
  WgslError,
} from '../../../src/wgsl/language/syntax.js';
import { checkValueSize, type Named } from '../../../src/wgsl/language/typed.js';
import { coordinatesOf, Machine, type Triple } from './dispatch-state.js';
import { type Register, runSteps } from './lanes.js';
import type { OwnVariable } from './references.js';
import { SharedVariable } from './shared-variable.js';
import { type CompiledFunction, compileFunction } from './statements.js';

/** Far above what any device allows, and low enough that a wild shader cannot exhaust memory. */
const MAX_INVOCATIONS = 4096;
const MAX_WORKGROUP_BYTES = 2 ** 20;
const MAX_REGISTER_SCALARS = 2 ** 25;

type BuiltinValue = (machine: Machine, lane: number) => readonly number[];

const localId: BuiltinValue = (machine, lane) => coordinatesOf(lane, machine.workgroupSize);
const workgroupId: BuiltinValue = (machine) => coordinatesOf(machine.workgroup, machine.grid);
const globalId: BuiltinValue = (machine, lane) => {
  const group = workgroupId(machine, lane);
  return localId(machine, lane).map((local, axis) => group[axis] * machine.workgroupSize[axis] + local);
};
const globalIndex: BuiltinValue = (machine, lane) => {
  const [x, y, z] = globalId(machine, lane);
  const [width, height] = machine.grid.map((count, axis) => count * machine.workgroupSize[axis]);
  return [x + width * (y + height * z)];
};

const BUILTIN_VALUES = new Map<string, BuiltinValue>([
  ['local_invocation_id', localId],
  ['local_invocation_index', (_, lane) => [lane]],
  ['global_invocation_id', globalId],
  ['global_invocation_index', globalIndex],
  ['workgroup_id', workgroupId],
  ['workgroup_index', (machine) => [machine.workgroup]],
  ['num_workgroups', (machine) => machine.grid],
  ['subgroup_size', (machine) => [machine.subgroupSize]],
  ['subgroup_invocation_id', (machine, lane) => [lane % machine.subgroupSize]],
  ['subgroup_id', (machine, lane) => [Math.floor(lane / machine.subgroupSize)]],
  ['num_subgroups', (machine) => [ceilDiv(machine.width, machine.subgroupSize)]],
]);

export class Shader {
  readonly machine: Machine;
  readonly resources: { group: number; binding: number; variable: SharedVariable }[] = [];
  readonly #scope: ModuleScope;
  readonly #entry: FunctionDeclaration;
  readonly #main: CompiledFunction;
  readonly #inputs: BuiltinValue[];
  /** Undefined while it is being compiled. */
  readonly #functions = new Map<FunctionDeclaration, CompiledFunction | undefined>();
  readonly #globals = new Map<Named, Register[]>();
  readonly #constants = new Map<number | string, Register>();
  readonly #constantRegisters = new Set<Register>();
  /** What gives the private and workgroup variables their first values. */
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
    this.machine = new Machine(workgroupSizeOf(this.#scope, this.#entry));
    if (this.machine.width > MAX_INVOCATIONS)
      throw new WgslError(`a workgroup of more than ${MAX_INVOCATIONS} invocations`, this.#entry);
    this.#inputs = this.#entry.parameters.flatMap((field) => this.#inputsOf(field));
    this.#main = this.functionFor(this.#entry);
  }

  get hasMatrices(): boolean {
    return this.#scope.module.enables.includes('chromium_experimental_subgroup_matrix');
  }

  /** The subgroup size that the entry point insists on. */
  get fixedSubgroupSize(): number | undefined {
    return this.#entry.attributes.has('subgroup_size')
      ? numberAttribute(this.#scope, this.#entry, 'subgroup_size')
      : undefined;
  }

  /** Throws a Finding at the first fault that no contract could excuse. The resources must be bound. */
  dispatch(grid: Triple): void {
    const { machine } = this;
    const lanes = Int32Array.from(range(machine.width));
    const parameters = this.#main.parameters.flat();
    machine.grid = grid;
    for (machine.workgroup = 0; machine.workgroup < grid[0] * grid[1] * grid[2]; machine.workgroup++) {
      machine.strays.length = machine.matrices.length = 0;
      for (const reset of this.#resets) reset();
      for (const lane of lanes) {
        let position = 0;
        for (const input of this.#inputs)
          for (const value of input(machine, lane)) parameters[position++][lane] = value;
      }
      runSteps(this.#main.steps, lanes);
    }
  }

  newRegister(): Register {
    this.#registerScalars += this.machine.width + 16;
    if (this.#registerScalars > MAX_REGISTER_SCALARS)
      throw new WgslError('so much function and private memory', this.#entry);
    return this.machine.register();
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
    return [this.constant(this.machine.variables.push(variable) - 1), this.constant(0)];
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
    const variable = new SharedVariable(this.machine, name, type, space, writable);
    if (space === 'workgroup' && type.size <= MAX_WORKGROUP_BYTES) {
      variable.bind(new Uint8Array(type.size));
      this.#resets.push(() => variable.reset());
    } else if (space === 'storage' || space === 'uniform') {
      const [group, binding] = ['group', 'binding'].map((key) => numberAttribute(this.#scope, declaration, key));
      this.resources.push({ group, binding, variable });
    } else throw new WgslError(`the ${space} variable ${name}`, declaration);
    return variable;
  }
}
