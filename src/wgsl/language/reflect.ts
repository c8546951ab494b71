// Reflects a shader's needs: entry points, overrides, features, resources and workgroup memory.

import { KernelError, UsageError } from '../../errors.js';
import { roundUp } from '../../integers.js';
import { placeAt } from '../../text/code-frame.js';
import { SHADER_FILE, SUBGROUP_MATRIX } from '../device.js';
import { parse } from './parse.js';
import { wholeNumber } from './resolve-type.js';
import { declaredType, MissingOverride, ModuleScope, qualifier } from './scope.js';
import { type Declaration, type FunctionDeclaration, type Module, type Variable, WgslError } from './syntax.js';
import { typeName, type WgslType } from './types.js';
import { usesOf } from './uses.js';

export interface ModuleReflection {
  /** The compute entry points. */
  entryPoints: string[];
  /** `type` is absent where it follows from another override that has no value. */
  overrides: { name: string; id?: number; type?: string; hasDefault: boolean }[];
  /** The WebGPU features that its `enable` directives need. */
  features: string[];
}

export interface Resource {
  name: string;
  group: number;
  binding: number;
  space: 'storage' | 'uniform' | 'handle';
  access: 'read' | 'read_write';
  type: WgslType;
  /** Whether it reaches `arrayLength`, so that the size of its binding matters. */
  lengthUsed: boolean;
  line: number;
}

export interface Reflection extends ModuleReflection {
  entry: string;
  /** The overrides that the entry point uses and that have no value. If there are any, the sizes may be absent. */
  missingOverrides: string[];
  workgroupSize?: [number, number, number];
  /** As counted against `maxComputeWorkgroupStorageSize`. */
  workgroupBytes?: number;
  usesSubgroups: boolean;
  /** The resources that the entry point statically uses. */
  resources: Resource[];
}

export type ReflectOptions = { entry?: string; constants?: Readonly<Record<string, number>> };

const FEATURE_OF_EXTENSION = new Map([
  ['f16', 'shader-f16'],
  ['chromium_experimental_subgroup_matrix', SUBGROUP_MATRIX],
]);

/** Gives a WgslError its place in the source. */
export function locatingErrors<T>(source: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof RangeError) throw new KernelError('compile', 'The shader is nested too deeply.');
    if (!(error instanceof WgslError)) throw error;
    throw new KernelError('compile', error.message, [placeAt(SHADER_FILE, source, error.span.start)]);
  }
}

function unlessOverrideMissing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof MissingOverride) return undefined;
    throw error;
  }
}

const variablesAmong = (declarations: Iterable<Declaration>, keyword: Variable['keyword']) =>
  [...declarations].filter((found): found is Variable => found.kind === 'variable' && found.keyword === keyword);

export const entryPointsOf = ({ declarations }: Module) =>
  [...declarations.values()].filter(
    (found): found is FunctionDeclaration => found.kind === 'function' && found.attributes.has('compute'),
  );

export function findEntry(module: Module, name?: string): FunctionDeclaration {
  const all = entryPointsOf(module);
  const matches = all.filter((entry) => name === undefined || entry.name === name);
  if (matches.length === 1) return matches[0];
  if (all.length === 0) throw new UsageError('The shader has no @compute entry point.');
  const problem = name === undefined ? 'several entry points' : `no entry point "${name}"`;
  const names = all.map((entry) => entry.name).join(', ');
  throw new UsageError(`The shader has ${problem}. Set "entry" to one of: ${names}.`);
}

export function numberAttribute(scope: ModuleScope, variable: Variable | FunctionDeclaration, name: string): number {
  const [value] = variable.attributes.get(name) ?? [];
  if (!value) throw new WgslError(`${variable.name} needs @${name}(…)`, variable);
  return wholeNumber(scope, value, 0);
}

export function workgroupSizeOf(scope: ModuleScope, entry: FunctionDeclaration): [number, number, number] {
  const [x, y = 1, z = 1] = entry.attributes.get('workgroup_size')?.map((arg) => wholeNumber(scope, arg, 1)) ?? [];
  if (!x) throw new WgslError(`${entry.name} needs @workgroup_size(…)`, entry);
  return [x, y, z];
}

function describeModule(scope: ModuleScope): ModuleReflection {
  const { module } = scope;
  const overrides = variablesAmong(module.declarations.values(), 'override').map((variable) => ({
    name: variable.name,
    ...(variable.attributes.has('id') && { id: numberAttribute(scope, variable, 'id') }),
    type: unlessOverrideMissing(() => typeName(declaredType(scope, variable))),
    hasDefault: variable.value !== undefined,
  }));
  const features = new Set(module.enables.map((name) => FEATURE_OF_EXTENSION.get(name) ?? name.replaceAll('_', '-')));
  features.delete('chromium-disable-uniformity-analysis');
  return { entryPoints: entryPointsOf(module).map(({ name }) => name), overrides, features: [...features] };
}

export function reflectModule(source: string): ModuleReflection {
  return locatingErrors(source, () => describeModule(new ModuleScope(parse(source))));
}

/** Throws a KernelError if the shader does not parse, and a UsageError if the entry point is not clear. */
export function reflect(source: string, options: ReflectOptions = {}): Reflection {
  return locatingErrors(source, () => {
    const scope = new ModuleScope(parse(source), options.constants);
    const entry = findEntry(scope.module, options.entry);
    const uses = usesOf(scope.module, entry);
    const used = [...scope.module.declarations.values()].filter((declaration) => uses.declarations.has(declaration));
    const inSpace = (...spaces: (string | undefined)[]) =>
      variablesAmong(used, 'var').filter((variable) => spaces.includes(qualifier(variable, 0)));
    const resources = inSpace('storage', 'uniform', undefined).map((variable) => ({
      name: variable.name,
      group: numberAttribute(scope, variable, 'group'),
      binding: numberAttribute(scope, variable, 'binding'),
      space: (qualifier(variable, 0) ?? 'handle') as Resource['space'],
      access: (qualifier(variable, 1) ?? 'read') as Resource['access'],
      type: declaredType(scope, variable),
      lengthUsed: uses.measured.has(variable),
      line: placeAt(SHADER_FILE, source, variable.start).line as number,
    }));
    return {
      ...describeModule(scope),
      entry: entry.name,
      missingOverrides: variablesAmong(used, 'override')
        .filter((variable) => !variable.value && scope.supplied(variable) === undefined)
        .map(({ name }) => name),
      workgroupSize: unlessOverrideMissing(() => workgroupSizeOf(scope, entry)),
      workgroupBytes: unlessOverrideMissing(() =>
        inSpace('workgroup').reduce((sum, variable) => sum + roundUp(declaredType(scope, variable).size, 16), 0),
      ),
      usesSubgroups: [...uses.builtins].some((name) => /^(?:subgroup|quad|num_subgroups)/.test(name)),
      resources,
    };
  });
}
