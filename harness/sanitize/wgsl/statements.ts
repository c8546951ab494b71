// Turns a function's statements into closures. Lanes part at a branch and meet again where it ends.

import { binary } from '../../../src/wgsl/language/operators.js';
import { resolveType } from '../../../src/wgsl/language/resolve-type.js';
import { BlockScope, declaredType, initialValue, type Scope } from '../../../src/wgsl/language/scope.js';
import type * as syntax from '../../../src/wgsl/language/syntax.js';
import { WgslError } from '../../../src/wgsl/language/syntax.js';
import { checkExpression, checkValue, swizzled } from '../../../src/wgsl/language/type-check.js';
import { checkValueSize, constant, convert, type Named, type Typed } from '../../../src/wgsl/language/typed.js';
import { opaque, scalar, type WgslType } from '../../../src/wgsl/language/types.js';
import { Emitter } from './emitter.js';
import { loopTimer } from './endless-loops.js';
import { emitValue } from './expressions.js';
import { type Closure, copyClosure, type Lanes, NO_LANES, type Register, rejoin, runClosures, split } from './lanes.js';
import { emitUnwritten } from './loop-variables.js';
import { elementAt, emitLoad, emitReference, emitStore, type Reference } from './references.js';
import type { Shader } from './shader.js';

export interface CompiledFunction {
  parameters: Register[][];
  closures: Closure[];
  result: Register[];
}

interface Context {
  emitter: Emitter;
  scope: BlockScope;
  result: { type: WgslType; registers: Register[] };
  /** Where lanes wait for the end of the innermost loop or switch, and for the end of a turn. */
  breaking: Lanes[];
  continuing: Lanes[];
}

const within = (context: Context, changes?: Partial<Context>): Context => ({
  ...context,
  ...changes,
  scope: new BlockScope(context.scope),
});

const closuresOf = (context: Context, statements: (syntax.Statement | undefined)[]): Closure[] =>
  context.emitter.collect(() => emitStatements(context, statements));

function emitCondition({ emitter, scope }: Context, condition: syntax.Expression): Register {
  const typed = convert(checkValue(scope, condition), scalar('bool'), condition);
  const [holds] = emitValue(emitter, typed);
  emitter.shader.branches.condition(emitter, condition, typed, holds);
  return holds;
}

function nameFor(emitter: Emitter, name: string, type: WgslType, registers: Register[], space?: string): Named {
  const named: Named = { kind: 'named', name, type, space };
  emitter.names.set(named, registers);
  return named;
}

function emitDeclaration({ emitter, scope }: Context, variable: syntax.Variable): void {
  const { name, keyword } = variable;
  const given = initialValue(scope, variable);
  const type = given?.type ?? declaredType(scope, variable);
  checkValueSize(type, variable);
  const value = given ?? constant(type, new Array(type.scalars).fill(0));
  if (keyword === 'const') {
    scope.declare(name, value);
    return;
  }
  const registers = emitter.allocate(type.scalars);
  emitter.temporarily(() => emitter.add(copyClosure(emitValue(emitter, value), registers)));
  const own = { name, registers, unwritten: emitUnwritten(emitter, variable, type.scalars) };
  if (keyword === 'let') scope.declare(name, nameFor(emitter, name, type, registers));
  else scope.declare(name, nameFor(emitter, name, type, emitter.shader.pointerTo(own), 'function'));
}

/** The targets of an assignment: one place, or each component of a swizzle such as `v.zx`. */
function placesOf({ emitter, scope }: Context, target: syntax.Expression): { type: WgslType; places: Reference[] } {
  const place = checkExpression(scope, target);
  if (place.space) return { type: place.type, places: [emitReference(emitter, place)] };
  const base = target.kind === 'member' ? checkExpression(scope, target.base) : undefined;
  if (target.kind !== 'member' || !base?.space) throw new WgslError('an assignment to a value', target);
  const vector = emitReference(emitter, base);
  return { type: place.type, places: swizzled(target.name).map((index) => elementAt(emitter, vector, index)) };
}

function emitAssignment(context: Context, statement: syntax.Assignment): void {
  const { emitter, scope } = context;
  const { op, target } = statement;
  let value = checkValue(scope, statement.value);
  if (!target) {
    emitValue(emitter, value);
    return;
  }
  const { type, places } = placesOf(context, target);
  if (op) {
    const old = places.flatMap((place) => emitLoad(emitter, place, target));
    value = binary(op, nameFor(emitter, '', type, old), value, statement);
  }
  const values = emitValue(emitter, convert(value, type, statement));
  for (const [index, place] of places.entries()) {
    emitStore(emitter, place, values.slice(index, index + place.type.scalars), target);
  }
}

function emitIf(context: Context, { clauses, otherwise }: syntax.If): void {
  const { emitter } = context;
  const branches = clauses.map(({ condition, body }) =>
    emitter.temporarily(() => {
      let holds!: Register;
      const test = emitter.collect(() => {
        holds = emitCondition(context, condition);
      });
      return { test, holds, body: closuresOf(context, [body]) };
    }),
  );
  const last = closuresOf(context, [otherwise]);
  context.emitter.add((lanes) => {
    const leaving: Lanes[] = [];
    let untried = lanes;
    for (const { test, holds, body } of branches) {
      const [taken, rest] = split(runClosures(test, untried), holds);
      leaving.push(runClosures(body, taken));
      untried = rest;
    }
    return rejoin(lanes, [...leaving, runClosures(last, untried)]);
  });
}

function emitSwitch(context: Context, statement: syntax.Switch): void {
  const { selector, clauses } = statement;
  const { emitter, scope } = context;
  const breaking: Lanes[] = [];
  const [selected] = emitValue(emitter, checkValue(scope, selector));
  const valuesOf = (value: Typed) => (value.kind === 'constant' ? value.values : []);
  const clauseOf = new Map(
    clauses.flatMap(({ values }, index) =>
      values.flatMap((value) => valuesOf(checkValue(scope, value))).map((value) => [value, index]),
    ),
  );
  const fallback = clauses.findIndex(({ isDefault }) => isDefault);
  const chosen = emitter.apply((value) => clauseOf.get(value) ?? fallback, selected);
  emitter.shader.branches.switch(emitter, statement, selected, chosen, [...clauseOf.keys()]);
  const bodies = clauses.map(({ body }) => closuresOf({ ...context, breaking }, [body]));
  emitter.add((lanes) => {
    breaking.length = 0;
    for (let rest = lanes; rest.length > 0; ) {
      const clause = chosen[rest[0]];
      const taking = rest.filter((lane) => chosen[lane] === clause);
      breaking.push(runClosures(bodies[clause] ?? [], taking));
      rest = rest.filter((lane) => chosen[lane] !== clause);
    }
    return rejoin(lanes, breaking);
  });
}

function emitLoop(outer: Context, loop: syntax.Loop): void {
  const [breaking, continuing]: Lanes[][] = [[], []];
  const head = within(outer, { breaking, continuing });
  emitStatements(head, [loop.init]);
  const test = outer.emitter.collect(() => loop.condition && emitJump(head, breaking, loop.condition, false));
  const inner = within(head);
  const body = closuresOf(inner, loop.body);
  const tail = [...closuresOf(inner, [loop.continuing]), ...closuresOf(head, [loop.update])];
  outer.emitter.add((lanes) => {
    breaking.length = 0;
    const goesOn = outer.emitter.shader.state.watchLoop(loop.start);
    const onTurn = loopTimer(loop.start);
    for (let looping = lanes; looping.length > 0; ) {
      looping = runClosures(test, looping);
      continuing.length = 0;
      continuing.push(runClosures(body, looping));
      looping = runClosures(tail, rejoin(looping, continuing));
      onTurn?.();
      if (goesOn && looping.length > 0 && !goesOn()) return rejoin(lanes, [...breaking, looping]);
    }
    return rejoin(lanes, breaking);
  });
}

/** Sets lanes aside in `waiting`: all of them, or the lanes whose condition equals `when`. */
function emitJump(context: Context, waiting: Lanes[], condition?: syntax.Expression, when = true): void {
  const holds = condition && emitCondition(context, condition);
  context.emitter.add((lanes) => {
    const parts = holds ? split(lanes, holds) : [lanes, NO_LANES];
    const jumping = parts[when ? 0 : 1];
    if (jumping.length > 0) waiting.push(jumping);
    return parts[when ? 1 : 0];
  });
}

function emitAction(context: Context, statement: Exclude<syntax.Statement, syntax.Variable>) {
  const { emitter, scope, result } = context;
  switch (statement.kind) {
    case 'block':
      return emitStatements(within(context), statement.body);
    case 'assign':
      return emitAssignment(context, statement);
    case 'evaluate':
      return emitValue(emitter, checkValue(scope, statement.call));
    case 'if':
      return emitIf(context, statement);
    case 'switch':
      return emitSwitch(context, statement);
    case 'loop':
      return emitLoop(context, statement);
    case 'break':
      return emitJump(context, context.breaking, statement.condition);
    case 'continue':
      return emitJump(context, context.continuing);
    case 'return': {
      const value = statement.value && convert(checkValue(scope, statement.value), result.type, statement);
      if (value) emitter.add(copyClosure(emitValue(emitter, value), result.registers));
      return emitter.add(() => NO_LANES);
    }
    case 'discard':
      throw new WgslError('discard', statement);
  }
}

function emitStatements(context: Context, statements: (syntax.Statement | undefined)[]): void {
  for (const statement of statements) {
    if (statement?.kind === 'variable') emitDeclaration(context, statement);
    else if (statement) context.emitter.temporarily(() => emitAction(context, statement));
  }
}

export function compileFunction(
  shader: Shader,
  module: Scope,
  declaration: syntax.FunctionDeclaration,
): CompiledFunction {
  shader.branches.survey(declaration.body);
  const emitter = new Emitter(shader, declaration);
  const scope = new BlockScope(module);
  const parameters = declaration.parameters.map((field) => {
    const type = resolveType(module, field.type);
    const registers = emitter.allocate(type.scalars);
    scope.declare(field.name, nameFor(emitter, field.name, type, registers));
    return registers;
  });
  const type = declaration.result ? resolveType(module, declaration.result) : opaque('nothing');
  const result = { type, registers: emitter.allocate(type.scalars) };
  const closures = closuresOf({ emitter, scope, result, breaking: [], continuing: [] }, [declaration.body]);
  return { parameters, closures, result: result.registers };
}
