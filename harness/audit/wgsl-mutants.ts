// The faults that can be planted in a WGSL shader, each by one edit that keeps every line where it was.

import { lineStarts } from '../../src/text/code-frame.js';
import { isBarrier } from '../../src/wgsl/language/intrinsics.js';
import { parse } from '../../src/wgsl/language/parse.js';
import { entryPointsOf, findEntry, locatingErrors } from '../../src/wgsl/language/reflect.js';
import type { Expression, Module, Span, SyntaxNode } from '../../src/wgsl/language/syntax.js';
import { childrenOf } from '../../src/wgsl/language/syntax.js';
import { usesOf } from '../../src/wgsl/language/uses.js';

export interface WgslMutant {
  kind: keyof typeof MUTATORS;
  /** It may not compile, since types are not looked at. */
  source: string;
  line: number;
  column: number;
  /** The function, and the line within the source. */
  where: string;
  change: string;
}

/** The new text of a part of the source. An empty one drops it. */
type Edit = [Span, string];
type Mutator = (node: SyntaxNode, text: (span: Span) => string) => Edit[];

const callOf = (node: SyntaxNode) => (node.kind === 'call' ? { name: node.callee.name, args: node.args } : undefined);
const ungrouped = (node: Expression): Expression => (node.kind === 'group' ? ungrouped(node.inner) : node);

const OTHER_OPERATORS: Record<string, string> = {
  '+': '-',
  '-': '+',
  '*': '+',
  '/': '%',
  '%': '/',
  '&': '|',
  '|': '&',
  '^': '|',
  '<<': '>>',
  '>>': '<<',
  '==': '!=',
  '!=': '==',
  '&&': '||',
  '||': '&&',
};
const OTHER_BOUNDS: Record<string, string> = { '<': '<=', '<=': '<', '>': '>=', '>=': '>' };
const OTHER_FUNCTIONS = new Map([
  ['min', 'max'],
  ['max', 'min'],
  ['round', 'trunc'],
  ['exp', 'exp2'],
  ['subgroupAdd', 'subgroupMax'],
  ['atomicOr', 'atomicAnd'],
  ['atomicAnd', 'atomicOr'],
  ['atomicAdd', 'atomicSub'],
]);

/** The comparisons of a condition that each keep an invocation in or out, with the value that takes one away. */
function guardsIn(condition: Expression, neutral: string): Edit[] {
  const node = ungrouped(condition);
  if (node.kind === 'binary' && (node.op === '&&' || node.op === '||')) {
    return [node.left, node.right].flatMap((side) => guardsIn(side, `${node.op === '&&'}`));
  }
  return node.kind === 'binary' && (node.op === '==' || node.op === '!=') ? [] : [[node, neutral]];
}

const MUTATORS = {
  barrier(node) {
    const name = node.kind === 'evaluate' ? node.call.callee.name : '';
    if (!isBarrier(name)) return [];
    const other = name === 'storageBarrier' ? 'workgroupBarrier()' : 'storageBarrier()';
    return ['', other].map((replacement): Edit => [node, replacement]);
  },
  guard(node, text) {
    const call = callOf(node);
    if (call?.name === 'min' || call?.name === 'clamp') return [[node, `(${text(call.args[0])})`]];
    if (call?.name === 'select' && call.args.length === 3) return guardsIn(call.args[2], 'true');
    if (node.kind === 'loop' && node.condition?.kind === 'binary' && node.condition.op === '&&')
      return guardsIn(node.condition, 'true');
    return (node.kind === 'if' ? node.clauses : []).flatMap(({ condition, body }) => {
      const leaves = body.body.length === 1 && ['return', 'break', 'continue'].includes(body.body[0].kind);
      return guardsIn(condition, `${!leaves}`);
    });
  },
  store(node) {
    const isStore =
      node.kind === 'assign' ? node.target : node.kind === 'evaluate' && !isBarrier(node.call.callee.name);
    return isStore ? [[node, '']] : [];
  },
  offset(node, text) {
    if (node.kind === 'index') return [[node.index, `(${text(node.index)}) + 1`]];
    if (node.kind !== 'binary') return [];
    const counted = [node.left, node.right].filter((side) => side.kind === 'literal' && side.type !== 'bool');
    return counted.map((literal) => [literal, `(${text(literal)} + 1)`]);
  },
  lane(node) {
    if (node.kind !== 'member' || !/^[xyzw]{1,4}$/.test(node.name)) return [];
    const letters = { start: node.end - node.name.length, end: node.end };
    return [[letters, `${node.name[0] === 'x' ? 'y' : 'x'}${node.name.slice(1)}`]];
  },
  operator(node, text) {
    if (node.kind === 'call') {
      const other = OTHER_FUNCTIONS.get(node.callee.name);
      return other ? [[node.callee, other]] : [];
    }
    if (node.kind === 'unary' && '-~!'.includes(node.op)) return [[node, `(${text(node.operand)})`]];
    if (node.kind === 'assign' && node.op && text(node.opSpan).endsWith('=')) {
      return ['=', `${OTHER_OPERATORS[node.op]}=`].map((other): Edit => [node.opSpan, other]);
    }
    if (node.kind !== 'binary' || !(node.op in OTHER_OPERATORS)) return [];
    return [[node, `((${text(node.left)}) ${OTHER_OPERATORS[node.op]} (${text(node.right)}))`]];
  },
  order(node, text) {
    if (node.kind === 'binary' && ['-', '/', '%'].includes(node.op))
      return [[node, `((${text(node.right)}) ${node.op} (${text(node.left)}))`]];
    const { name, args: [first, second, third] = [] } = callOf(node) ?? {};
    if (!third) return [];
    if (name === 'select') return [[node, `select(${text(second)}, ${text(first)}, ${text(third)})`]];
    return name === 'fma' ? [[node, `fma(${text(first)}, ${text(third)}, ${text(second)})`]] : [];
  },
  bound(node, text) {
    if (node.kind === 'binary' && node.op in OTHER_BOUNDS) return [[node.opSpan, OTHER_BOUNDS[node.op]]];
    if (node.kind !== 'loop') return [];
    const start = node.init?.kind === 'variable' ? node.init.value : undefined;
    const end =
      node.condition?.kind === 'binary' && node.condition.op in OTHER_BOUNDS ? node.condition.left : undefined;
    return [start, end].flatMap((part): Edit[] => (part ? [[part, `((${text(part)}) + 1)`]] : []));
  },
  signedness(node, text) {
    const { name, args = [] } = callOf(node) ?? {};
    const asUnsigned = (signed: Span) => `bitcast<u32>(${text(signed)})`;
    const all = args.map(text);
    if (name === 'dot4I8Packed') return [[node, `i32(dot4U8Packed(${all}))`]];
    if (name === 'dot4U8Packed') return [[node, `u32(dot4I8Packed(${all}))`]];
    if (name === 'unpack4xI8') return [[node, `vec4i(unpack4xU8(${all}))`]];
    if (name === 'unpack4xU8') return [[node, `vec4u(unpack4xI8(${all}))`]];
    const isSigned = (value?: Span): value is Span =>
      value !== undefined && /^\(*(?:i32|bitcast<i32>)\(/.test(text(value));
    if (name === 'extractBits' && isSigned(args[0]))
      return [[node, `i32(extractBits(${asUnsigned(args[0])}, ${all.slice(1)}))`]];
    if (node.kind !== 'binary' || node.op !== '>>' || !isSigned(node.left)) return [];
    return [[node, `i32(${asUnsigned(node.left)} >> ${text(node.right)})`]];
  },
} satisfies Record<string, Mutator>;

const holds = (node: SyntaxNode, matches: (inner: SyntaxNode) => boolean): boolean =>
  matches(node) || childrenOf(node).some((child) => holds(child, matches));

/** The arguments that can change nothing: the callee never names their parameter, and they neither call nor index. */
function idleArguments(node: SyntaxNode, module: Module): SyntaxNode[] {
  const callee = node.kind === 'call' ? module.declarations.get(node.callee.name) : undefined;
  if (node.kind !== 'call' || callee?.kind !== 'function') return [];
  return node.args.filter(
    (argument, index) =>
      !holds(callee.body, (inner) => inner.kind === 'name' && inner.name === callee.parameters[index]?.name) &&
      !holds(argument, ({ kind }) => kind === 'call' || kind === 'index'),
  );
}

/** All that runs to some effect. Types, attributes and assertions are left alone. */
function* runningNodes(node: SyntaxNode, module: Module): Generator<SyntaxNode> {
  if (node.kind === 'name' || node.kind === 'assert') return;
  yield node;
  const idle = idleArguments(node, module);
  for (const child of childrenOf(node)) if (!idle.includes(child)) yield* runningNodes(child, module);
}

const oneLine = (text: string) => text.replace(/\s+/g, ' ');
const brief = (text: string) => oneLine(text).replace(/^(.{70}).{2,}$/, '$1…');
const lineBreaksIn = (text: string) => text.split('\n').length - 1;

/** In the order of the source, within the functions that the entry point uses, or that any does. */
export function wgslMutants(source: string, entry?: string): WgslMutant[] {
  const module = locatingErrors(source, () => parse(source));
  const entries = entry ? [findEntry(module, entry)] : entryPointsOf(module);
  const used = new Set(entries.flatMap((found) => [...usesOf(module, found).declarations]));
  const starts = lineStarts(source);
  const text = ({ start, end }: Span) => source.slice(start, end);
  const mutants: WgslMutant[] = [];
  for (const declaration of module.declarations.values()) {
    if (declaration.kind !== 'function' || !used.has(declaration)) continue;
    for (const node of runningNodes(declaration.body, module)) {
      for (const [kind, mutator] of Object.entries<Mutator>(MUTATORS)) {
        for (const [span, replacement] of mutator(node, text)) {
          const line = starts.findLastIndex((start) => start <= span.start) + 1;
          const padding = '\n'.repeat(Math.max(lineBreaksIn(text(span)) - lineBreaksIn(replacement), 0));
          mutants.push({
            kind: kind as WgslMutant['kind'],
            source: source.slice(0, span.start) + replacement + padding + source.slice(span.end),
            line,
            column: span.start - starts[line - 1] + 1,
            where: `${declaration.name}, line ${line}`,
            change: replacement ? `${brief(text(span))} → ${brief(replacement)}` : `dropped ${brief(text(span))}`,
          });
        }
      }
    }
  }
  return mutants;
}
