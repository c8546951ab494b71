// Lowers a call of a direct WGSL kernel to its source, constants, bindings and grid.

import { KernelError, type SourcePlace } from '../../errors.js';
import { type MappedText, placeOf } from '../../text/mapped-text.js';
import { placeholdersIn } from '../../text/placeholders.js';
import { SHADER_FILE } from '../../wgsl/device.js';
import { type ModuleReflection, type Reflection, reflect, reflectModule } from '../../wgsl/language/reflect.js';
import type { Scope } from '../expression.js';
import type { DirectWgslKernel } from './kernel.js';
import { fillTemplate, wholeValue } from './values.js';

const MAX_U32 = 2 ** 32 - 1;

/** What one pipeline is built from. */
export interface Shader {
  source: MappedText;
  /** By id where the override has one, as WebGPU wants them. */
  constants: Record<string, number>;
  reflection: Reflection;
}

/** Moves the places that a compiler or a sanitizer gives in the filled source into the user's own files. */
export function inUserFiles(source: MappedText, places: readonly SourcePlace[] = []): SourcePlace[] {
  const isFilled = (place: SourcePlace) => place.file === SHADER_FILE;
  return places.map((place) => (isFilled(place) && place.line ? placeOf(source, place.line, place.column) : place));
}

export function locatingIn<T>(source: MappedText, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof KernelError)) throw error;
    throw new KernelError(error.kind, error.message, inUserFiles(source, error.places));
  }
}

export const findOverride = ({ overrides }: ModuleReflection, key: string) =>
  overrides.find(({ name, id }) => name === key || String(id) === key);

export function constantOf(kernel: DirectWgslKernel, scope: Scope, key: string, type?: string): number {
  const value = kernel.constants[key];
  if (type === 'u32') return wholeValue(scope, value, 0, MAX_U32);
  return type === 'i32' ? wholeValue(scope, value, -(2 ** 31), 2 ** 31 - 1) : scope.evaluate(value);
}

function buildShader(kernel: DirectWgslKernel, scope: Scope): Shader {
  const source = fillTemplate(kernel.template, scope);
  return locatingIn(source, () => {
    const module = reflectModule(source.text);
    const constants: Record<string, number> = {};
    for (const key of Object.keys(kernel.constants)) {
      const override = findOverride(module, key);
      constants[override?.id ?? key] = constantOf(kernel, scope, key, override?.type);
    }
    return { source, constants, reflection: reflect(source.text, { entry: kernel.entry, constants }) };
  });
}

/** The values that go into a pipeline. Cases that agree on them share it. */
export const bakedValues = (kernel: DirectWgslKernel) => [
  ...placeholdersIn(kernel.template),
  ...Object.values(kernel.constants),
];

/** Parses the source once for each pipeline. */
export function shaderCache(kernel: DirectWgslKernel): (scope: Scope) => Shader {
  const baked = bakedValues(kernel);
  const shaders = new Map<string, Shader>();
  return (scope) => {
    const key = baked.map((value) => scope.evaluate(value)).join();
    const shader = shaders.get(key) ?? buildShader(kernel, scope);
    shaders.set(key, shader);
    return shader;
  };
}

export function gridOf(kernel: DirectWgslKernel, scope: Scope): [number, number, number] {
  const [x, y = 1, z = 1] = kernel.dispatch.map((value) => wholeValue(scope, value, 0, Number.MAX_SAFE_INTEGER));
  return [x, y, z];
}
