// Finds what an entry point statically uses. It needs no types, so it works on any built-in function.

import type { Declaration, Field, FunctionDeclaration, Module, SyntaxNode } from './syntax.js';
import { childrenOf } from './syntax.js';

export interface Uses {
  declarations: Set<Declaration>;
  /** The variables whose length is taken, directly or through pointers. */
  measured: Set<Declaration>;
  /** The predeclared names and the built-in values. */
  builtins: Set<string>;
}

type Origin = Declaration | Field;

interface Locals {
  names: Map<string, Origin>;
  parent?: Locals;
}

export function usesOf(module: Module, entry: FunctionDeclaration): Uses {
  const declarations = new Set<Declaration>([entry]);
  const builtins = new Set<string>();
  const lengthTaken = new Set<Origin>();
  /** For a `let` or a parameter that holds a pointer, the variables that it may point into. */
  const pointsTo = new Map<Origin, Origin[]>();

  const lookUp = (name: string, locals?: Locals): Origin | undefined =>
    locals ? (locals.names.get(name) ?? lookUp(name, locals.parent)) : module.declarations.get(name);

  function rootOf(node: SyntaxNode | undefined, locals: Locals): Origin[] {
    if (node?.kind === 'name') return [lookUp(node.name, locals)].filter((origin) => origin !== undefined);
    return node && ['group', 'unary', 'index', 'member'].includes(node.kind) ? rootOf(childrenOf(node)[0], locals) : [];
  }

  function flow(into: Origin, from: SyntaxNode | undefined, locals: Locals): void {
    if (!pointsTo.has(into)) pointsTo.set(into, []);
    pointsTo.get(into)?.push(...rootOf(from, locals));
  }

  function visit(node: SyntaxNode, locals: Locals): void {
    if (node.kind === 'name') {
      const origin = lookUp(node.name, locals);
      if (!origin) builtins.add(node.name);
      else if (origin === module.declarations.get(node.name)) declarations.add(origin);
    } else if (node.kind === 'call') {
      const callee = lookUp(node.callee.name, locals);
      if (callee?.kind === 'function')
        for (const [at, field] of callee.parameters.entries()) flow(field, node.args[at], locals);
      if (!callee && node.callee.name === 'arrayLength')
        for (const root of rootOf(node.args[0], locals)) lengthTaken.add(root);
    } else if (node.kind === 'field') {
      for (const value of node.attributes.get('builtin') ?? []) if (value.kind === 'name') builtins.add(value.name);
    }
    let inner = node.kind === 'block' || node.kind === 'loop' ? { names: new Map(), parent: locals } : locals;
    for (const child of childrenOf(node)) {
      if (node.kind === 'function' && child === node.body) {
        inner = { names: new Map(node.parameters.map((field) => [field.name, field])) };
      }
      visit(child, inner);
      if (child.kind !== 'variable') continue;
      if (child.keyword === 'let') flow(child, child.value, inner);
      inner.names.set(child.name, child);
    }
  }

  for (const declaration of declarations) visit(declaration, { names: new Map() });
  for (const origin of lengthTaken) for (const root of pointsTo.get(origin) ?? []) lengthTaken.add(root);
  return { declarations, builtins, measured: new Set([...declarations].filter((found) => lengthTaken.has(found))) };
}
