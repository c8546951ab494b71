// Resolves the names in a shader. Module-scope declarations are resolved when first needed.

import { NARROW } from './arithmetic.js';
import { resolveStruct, resolveType } from './resolve-type.js';
import type { Declaration, FunctionDeclaration, Module, Span, Variable } from './syntax.js';
import { WgslError } from './syntax.js';
import { checkValue } from './type-check.js';
import { concrete, constant, convert, type Typed } from './typed.js';
import type { WgslType } from './types.js';

export type Meaning = Typed | FunctionDeclaration | { kind: 'type'; type: WgslType };

export interface Scope {
  readonly parent?: Scope;
  lookUp(name: string): Meaning | undefined;
}

export class BlockScope implements Scope {
  readonly #names = new Map<string, Typed>();

  constructor(readonly parent: Scope) {}

  declare(name: string, meaning: Typed): void {
    this.#names.set(name, meaning);
  }

  lookUp(name: string): Meaning | undefined {
    return this.#names.get(name) ?? this.parent.lookUp(name);
  }
}

export class MissingOverride extends WgslError {
  constructor(name: string, span: Span) {
    super(`the override ${name} has no value`, span);
  }
}

/** The address space or access mode at that place in a `var`'s template list. */
export function qualifier({ template }: Variable, position: number): string | undefined {
  const word = template[position];
  return word?.kind === 'name' ? word.name : undefined;
}

/** A declaration's initial value in its declared type. Only a `const` stays abstract. */
export function initialValue(scope: Scope, variable: Variable): Typed | undefined {
  if (!variable.value) return undefined;
  const value = checkValue(scope, variable.value);
  if (variable.type) return convert(value, resolveType(scope, variable.type), variable);
  return variable.keyword === 'const' ? value : concrete(value);
}

export function declaredType(scope: Scope, variable: Variable): WgslType {
  const type = variable.type ? resolveType(scope, variable.type) : initialValue(scope, variable)?.type;
  if (!type) throw new WgslError(`${variable.name} needs a type`, variable);
  return type;
}

const MAX_DEPENDENCY_DEPTH = 128;

export class ModuleScope implements Scope {
  readonly #meanings = new Map<string, Meaning>();
  readonly #resolving = new Set<string>();

  constructor(
    readonly module: Module,
    /** Values of overrides, by name or by id. */
    readonly constants: Readonly<Record<string, number>> = {},
  ) {}

  lookUp(name: string): Meaning | undefined {
    const declaration = this.module.declarations.get(name);
    if (!declaration || this.#meanings.has(name)) return this.#meanings.get(name);
    if (this.#resolving.has(name)) throw new WgslError(`${name} is defined in terms of itself`, declaration);
    if (this.#resolving.size > MAX_DEPENDENCY_DEPTH) {
      throw new WgslError(`declarations depend on each other more than ${MAX_DEPENDENCY_DEPTH} deep`, declaration);
    }
    this.#resolving.add(name);
    try {
      this.#meanings.set(name, this.#resolve(declaration));
    } finally {
      this.#resolving.delete(name);
    }
    return this.#meanings.get(name);
  }

  /** The value that the caller gave an override. */
  supplied({ name, attributes }: Variable): number | undefined {
    const id = attributes.get('id')?.map((arg) => checkValue(this, arg))[0];
    const keys = [name, id?.kind === 'constant' ? `${id.values[0]}` : name];
    const key = keys.find((one) => Object.hasOwn(this.constants, one));
    return key === undefined ? undefined : this.constants[key];
  }

  #resolve(declaration: Declaration): Meaning {
    if (declaration.kind === 'function') return declaration;
    if (declaration.kind === 'alias') return { kind: 'type', type: resolveType(this, declaration.type) };
    if (declaration.kind === 'struct') return { kind: 'type', type: resolveStruct(this, declaration) };
    const { name, keyword } = declaration;
    const space = qualifier(declaration, 0) ?? 'handle';
    if (keyword === 'var') return { kind: 'named', name, type: declaredType(this, declaration), space };
    const supplied = keyword === 'override' ? this.supplied(declaration) : undefined;
    if (supplied !== undefined) {
      const type = declaredType(this, declaration);
      if (type.kind === 'scalar') return constant(type, [NARROW[type.name](supplied)]);
    }
    const value = initialValue(this, declaration);
    if (!value) throw new MissingOverride(name, declaration);
    if (value.kind !== 'constant') throw new WgslError(`the value of ${name} is not constant`, declaration);
    return value;
  }
}
