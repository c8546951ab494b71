// The syntax tree of a WGSL module.

import type { ScalarName } from './types.js';

/** Offsets into the source text. */
export interface Span {
  start: number;
  end: number;
}

/** Something in a shader that is wrong, or that this implementation does not know. */
export class WgslError extends Error {
  constructor(
    message: string,
    readonly span: Span,
  ) {
    super(message);
  }
}

export type Name = Span & { kind: 'name'; name: string; template: Expression[] };
export type Call = Span & { kind: 'call'; callee: Name; args: Expression[] };
export type Binary = Span & { kind: 'binary'; op: string; opSpan: Span; left: Expression; right: Expression };

export type Expression =
  | Name
  | Call
  | Binary
  | (Span & { kind: 'literal'; type: ScalarName; value: number; exact: boolean })
  | (Span & { kind: 'group'; inner: Expression })
  | (Span & { kind: 'unary'; op: string; operand: Expression })
  | (Span & { kind: 'index'; base: Expression; index: Expression })
  | (Span & { kind: 'member'; base: Expression; name: string });

export type Attributes = ReadonlyMap<string, Expression[]>;

export interface Variable extends Span {
  kind: 'variable';
  keyword: 'var' | 'let' | 'const' | 'override';
  name: string;
  /** The address space and access mode of a `var`. */
  template: Expression[];
  type?: Name;
  value?: Expression;
  attributes: Attributes;
}

/** A parameter or a struct's member. */
export interface Field extends Span {
  kind: 'field';
  name: string;
  type: Name;
  attributes: Attributes;
}

export type Block = Span & { kind: 'block'; body: Statement[] };

/** `op` is the operator of a compound assignment. `x++` is `x += 1`, and `_ = x` has no target. */
export type Assignment = Span & { kind: 'assign'; target?: Expression; op?: string; opSpan: Span; value: Expression };

/** `for`, `while` and `loop`. */
export interface Loop extends Span {
  kind: 'loop';
  init?: Statement;
  condition?: Expression;
  body: Statement[];
  /** Sees the body's declarations, as `update` does not. */
  continuing?: Block;
  update?: Statement;
}

export type If = Span & { kind: 'if'; clauses: { condition: Expression; body: Block }[]; otherwise?: Block };

export interface Switch extends Span {
  kind: 'switch';
  selector: Expression;
  clauses: { values: Expression[]; isDefault: boolean; body: Block }[];
}

export type Statement =
  | Block
  | Variable
  | Assignment
  | Loop
  | If
  | Switch
  | (Span & { kind: 'evaluate'; call: Call })
  | (Span & { kind: 'return'; value?: Expression })
  | (Span & { kind: 'break'; condition?: Expression })
  | (Span & { kind: 'continue' })
  | (Span & { kind: 'discard' })
  | (Span & { kind: 'assert'; condition: Expression });

export interface FunctionDeclaration extends Span {
  kind: 'function';
  name: string;
  parameters: Field[];
  result?: Name;
  body: Block;
  attributes: Attributes;
}

export type Struct = Span & { kind: 'struct'; name: string; members: Field[] };

export type Declaration =
  Variable | FunctionDeclaration | Struct | (Span & { kind: 'alias'; name: string; type: Name });

export interface Module {
  enables: string[];
  requires: string[];
  declarations: ReadonlyMap<string, Declaration>;
}

export type SyntaxNode = Expression | Statement | Declaration | Field;

/** The arguments of `@builtin` are left out: they look like names, but no declaration can shadow them. */
function collectNodes(value: unknown, nodes: SyntaxNode[]): void {
  if (typeof value !== 'object' || value === null) return;
  if ('kind' in value) nodes.push(value as SyntaxNode);
  else if (value instanceof Map) for (const [name, args] of value) collectNodes(name !== 'builtin' && args, nodes);
  else for (const part of Object.values(value)) collectNodes(part, nodes);
}

/** In the order of the source, which is the order in which the parser sets a node's fields. */
export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  collectNodes(Object.values(node), children);
  return children;
}
