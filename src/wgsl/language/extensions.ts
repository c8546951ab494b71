// Finds the optional language extensions that a module uses. A compiler that lacks one refuses the whole module, so
// functions that are never called count too. It needs few types, and so also works on a part of a shader.

import { roundUp } from '../../integers.js';
import { declaredType, ModuleScope, qualifier } from './scope.js';
import type { Call, Expression, Field, Module, Name, Span, SyntaxNode, Variable } from './syntax.js';
import { childrenOf, WgslError } from './syntax.js';
import type { WgslType } from './types.js';

export interface ExtensionUse {
  extension: string;
  /** What needs it, as the subject of a sentence. */
  construct: string;
  span: Span;
}

const OF_PREDECLARED_NAMES: [RegExp, string][] = [
  [/^(?:dot4[IU]8Packed|pack4x[IU]8(?:Clamp)?|unpack4x[IU]8)$/, 'packed_4x8_integer_dot_product'],
  [/^textureBarrier$/, 'readonly_and_readwrite_storage_textures'],
  [/^buffer(?:View|ArrayView|Length)?$/, 'buffer_view'],
  [/^immediate$/, 'immediate_address_space'],
];

const OF_BUILTIN_VALUES = new Map([
  ['subgroup_id', 'subgroup_id'],
  ['num_subgroups', 'subgroup_id'],
  ['global_invocation_index', 'linear_indexing'],
  ['workgroup_index', 'linear_indexing'],
]);

/** Whether a pointer is to a whole variable or to a part of one. Undefined for anything that is no pointer. */
type Reach = 'whole' | 'part' | undefined;

/** The names that a function has declared so far. */
type Locals = Map<string, Reach>;

const wordOf = (node?: Expression) => (node?.kind === 'name' ? node.name : '');

function reachOf(node: Expression, locals: Locals): Reach {
  if (node.kind === 'group') return reachOf(node.inner, locals);
  if (node.kind === 'name') return locals.get(node.name);
  if (node.kind !== 'unary' || node.op !== '&') return undefined;
  let place = node.operand;
  while (place.kind === 'group') place = place.inner;
  if (place.kind === 'unary') return reachOf(place.operand, locals);
  return place.kind === 'name' ? 'whole' : 'part';
}

/** Without the extension, a uniform's arrays and structs, and the elements of its arrays, lie on multiples of 16 bytes. */
function hasPlainUniformLayout(type: WgslType): boolean {
  if (type.kind === 'array') return type.stride % 16 === 0 && hasPlainUniformLayout(type.element);
  if (type.kind !== 'struct') return true;
  return type.members.every(({ type: inner, offset }, index) => {
    if (inner.kind !== 'array' && inner.kind !== 'struct') return true;
    const room = (type.members[index + 1]?.offset ?? Infinity) - offset;
    return offset % 16 === 0 && room >= roundUp(inner.size, 16) && hasPlainUniformLayout(inner);
  });
}

class Search {
  readonly uses: ExtensionUse[] = [];
  readonly #memberNames: Set<string>;

  constructor(private readonly scope: ModuleScope) {
    const members = [...scope.module.declarations.values()].flatMap((one) =>
      one.kind === 'struct' ? one.members : [],
    );
    this.#memberNames = new Set(members.map(({ name }) => name));
  }

  visit(node: SyntaxNode, outer: Locals): void {
    if (node.kind === 'name') this.#name(node, outer);
    else if (node.kind === 'call') this.#call(node, outer);
    else if (node.kind === 'field') this.#field(node);
    else if (node.kind === 'variable' && qualifier(node, 0) === 'uniform') this.#uniform(node);
    else if (node.kind === 'assign' && node.target) this.#target(node.target);
    else if ((node.kind === 'index' || node.kind === 'member') && reachOf(node.base, outer))
      this.#add('pointer_composite_access', 'An index or a member taken straight from a pointer', node);
    const locals = ['function', 'block', 'loop'].includes(node.kind) ? new Map(outer) : outer;
    for (const child of childrenOf(node)) {
      this.visit(child, locals);
      if (child.kind === 'variable') locals.set(child.name, child.value && reachOf(child.value, locals));
      if (child.kind === 'field' && node.kind === 'function')
        locals.set(child.name, this.#unaliased(child.type).name === 'ptr' ? 'whole' : undefined);
    }
  }

  #add(extension: string, construct: string, span: Span): void {
    this.uses.push({ extension, construct, span });
  }

  #unaliased(type: Name, seen: Name[] = []): Name {
    const declaration = this.scope.module.declarations.get(type.name);
    if (declaration?.kind !== 'alias' || seen.includes(type)) return type;
    return this.#unaliased(declaration.type, [...seen, type]);
  }

  #name(node: Name, locals: Locals): void {
    const { name, template } = node;
    if (locals.has(name) || this.scope.module.declarations.has(name)) return;
    for (const [pattern, extension] of OF_PREDECLARED_NAMES) if (pattern.test(name)) this.#add(extension, name, node);
    if (name.startsWith('texture_storage_') && wordOf(template[1]).startsWith('read'))
      this.#add('readonly_and_readwrite_storage_textures', 'A storage texture that can be read', node);
  }

  #call({ callee, args }: Call, locals: Locals): void {
    if (this.scope.module.declarations.get(callee.name)?.kind !== 'function') return;
    const part = args.find((arg) => reachOf(arg, locals) === 'part');
    if (part) this.#add('unrestricted_pointer_parameters', 'An argument that points to a part of a variable', part);
  }

  #field(field: Field): void {
    const builtin = wordOf(field.attributes.get('builtin')?.[0]);
    const extension = OF_BUILTIN_VALUES.get(builtin);
    if (extension) this.#add(extension, `@builtin(${builtin})`, field);
    const { name, template } = this.#unaliased(field.type);
    const space = wordOf(template[0]);
    if (name === 'ptr' && ['storage', 'uniform', 'workgroup'].includes(space))
      this.#add('unrestricted_pointer_parameters', `A parameter that points to ${space} memory`, field);
  }

  #uniform(variable: Variable): void {
    try {
      if (hasPlainUniformLayout(declaredType(this.scope, variable))) return;
      const construct = 'A uniform whose array elements or inner structs do not lie on multiples of 16 bytes';
      this.#add('uniform_buffer_standard_layout', construct, variable);
    } catch (error) {
      if (!(error instanceof WgslError)) throw error;
    }
  }

  #target(node: Expression): void {
    if (node.kind === 'group') this.#target(node.inner);
    if (node.kind === 'index' || node.kind === 'member') this.#target(node.base);
    if (node.kind === 'member' && /^(?:[xyzw]{2,4}|[rgba]{2,4})$/.test(node.name) && !this.#memberNames.has(node.name))
      this.#add('swizzle_assignment', 'An assignment to several components of a vector', node);
  }
}

/** The first use of each extension that no `requires` names. */
export function undeclaredExtensions(module: Module, constants?: Readonly<Record<string, number>>): ExtensionUse[] {
  const search = new Search(new ModuleScope(module, constants));
  for (const declaration of module.declarations.values()) search.visit(declaration, new Map());
  const isFirst = (use: ExtensionUse) => search.uses.find(({ extension }) => extension === use.extension) === use;
  return search.uses.filter((use) => isFirst(use) && !module.requires.includes(use.extension));
}
