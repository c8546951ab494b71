// Pursues one comparison that has gone only one way, until it goes the other.
//
// From a cheap case that comes to the comparison, each knob is turned a little to see whether the operands move. Where
// they do, the line through the two readings says at which value they meet, and the next case goes there, or just past
// it for an order. A miss gives a new line. A remainder has the same slope everywhere, so it is followed back from a
// far value. What no knob moves, such as the data or an alignment, is tried choice by choice.
//
// A pursuit is a generator: it yields a case, and is sent the comparison's reading, or nothing if the case did not run
// or did not come to it. Whoever drives it drops it once the comparison has turned.

import { AXES } from '../../src/kernel/sizes.js';
import type { Case } from '../model/case.js';
import type { Reading, SearchSpace } from '../model/coverage.js';
import type { Formula } from '../model/problem.js';
import { axisKnobs, type Knob, paddingKnobs, scalarKnobs, scaleKnob, withTraits } from './knobs.js';
import { gapOf } from './ledger.js';

export interface Attempt {
  testCase: Case;
  /** No line leads here, so it is worth only a little time. */
  isGuess: boolean;
}

export type Pursuit<Result = void> = Generator<Attempt, Result, Reading | undefined>;

interface Point extends Reading {
  at: number;
}

/** Two points of one knob whose readings differ. */
interface Line {
  knob: Knob;
  points: [Point, Point];
}

const MOST_TURNS = 4;
/** An order is passed by this share, so that rounding in the kernel does not undo it. */
const MARGIN = 1 / 64;

function* look(knob: Knob, value: number | undefined, isGuess = true): Pursuit<Point | undefined> {
  const turned = value === undefined ? undefined : knob.turn(value);
  const reading = turned && (yield { testCase: turned[0], isGuess });
  return turned && reading && { ...reading, at: turned[1] };
}

function* lineOf(knob: Knob, second: number | undefined = knob.start[1]): Pursuit<Line | undefined> {
  const from = yield* look(knob, knob.start[0]);
  const to = from && (yield* look(knob, second));
  return from && to && Math.abs(gapOf(to) - gapOf(from)) > 0 ? { knob, points: [from, to] } : undefined;
}

const slopeOf = ([from, to]: Line['points']) => (gapOf(to) - gapOf(from)) / (to.at - from.at);

function meeting({ knob, points }: Line): number {
  const [from, to] = points;
  for (const [moving, still] of [
    ['left', 'right'],
    ['right', 'left'],
  ] as const) {
    // The knob itself is compared, so no arithmetic need round the answer.
    if (from[still] === to[still] && points.every((point) => point[moving] === point.at)) return to[still];
  }
  const [before, after] = points.map(({ left, right }) => Math.log(left / right));
  if (knob.isScale && Number.isFinite(after - before)) return to.at * (to.at / from.at) ** (after / (before - after));
  return to.at - gapOf(to) / slopeOf(points);
}

function aimOf(line: Line): number {
  const value = meeting(line);
  const [from, to] = line.points;
  if (to.isExact) return value;
  const direction = Math.sign(value - to.at || to.at - from.at);
  // Coming back down, it may be looking for a narrow range.
  const margin = direction > 0 || line.knob.step === 0 ? Math.abs(value || 1) * MARGIN : 0;
  return value + direction * Math.max(line.knob.step, margin);
}

function* follow(first: Line, isGuess: boolean): Pursuit {
  const { knob } = first;
  let line = first;
  for (let turn = 0; turn < MOST_TURNS; turn++) {
    const [, last] = line.points;
    const next = (yield* look(knob, aimOf(line), isGuess)) ?? (yield* look(knob, meeting(line), isGuess));
    if (!next || next.at === last.at || gapOf(next) === gapOf(last)) break;
    line = { knob, points: [last, next] };
  }
  if (!first.points[0].isExact || knob.far === undefined) return;
  for (const far of [knob.far, 16 * knob.far]) {
    const point = yield* look(knob, far);
    if (point) yield* look(knob, point.at - gapOf(point) / slopeOf(first.points));
  }
}

function* linesOf(knobs: readonly Knob[], far = false): Pursuit<(Line | undefined)[]> {
  const lines: (Line | undefined)[] = [];
  for (const knob of knobs) lines.push(yield* lineOf(knob, far ? knob.far : undefined));
  return lines;
}

/** The cheapest aim goes first. */
function* followAll(space: SearchSpace, lines: readonly (Line | undefined)[], isGuess: boolean): Pursuit {
  const priced = lines.flatMap((line) => {
    const turned = line?.knob.turn(aimOf(line));
    return line ? [{ line, seconds: Math.min(turned ? space.secondsOf(turned[0]) : Infinity, Number.MAX_VALUE) }] : [];
  });
  for (const { line } of priced.sort((left, right) => left.seconds - right.seconds)) yield* follow(line, isGuess);
}

function* bySizes(space: SearchSpace, base: Case, far: boolean, isGuess: boolean): Pursuit {
  const lines = yield* linesOf(axisKnobs(space, base), far);
  const moving = AXES.filter((_, index) => lines[index]);
  const isOrder = lines.some((line) => line && !line.points[0].isExact);
  if (moving.length > 1 && isOrder) lines.push(yield* lineOf(scaleKnob(space, base, moving)));
  yield* followAll(space, lines, isGuess);
}

function* byChoices(space: SearchSpace, base: Case): Pursuit {
  for (let index = 1; space.choices.some(({ length }) => index < length); index++) {
    for (const choice of space.choices.flatMap((list) => list.slice(index, index + 1)))
      yield { testCase: withTraits(base, choice), isGuess: true };
  }
}

/** Unless it is `thorough`, it only follows what moves at the first small turn. */
export function* pursue(space: SearchSpace, formula: Formula, base: Case, thorough: boolean): Pursuit {
  const reading = yield { testCase: base, isGuess: false };
  if (!reading) return;
  const redrawn = yield {
    testCase: withTraits(base, { draw: String(Number(base.traits.draw ?? 0) + 1) }),
    isGuess: true,
  };
  // Other sizes bring other numbers, so a line through a comparison of data is mostly chance.
  const isData = !redrawn || !Object.is(gapOf(redrawn), gapOf(reading));
  if (isData && !thorough) return;
  if (isData) yield* byChoices(space, base);
  yield* bySizes(space, base, false, isData);
  yield* followAll(space, yield* linesOf(scalarKnobs(formula, base)), isData);
  yield* followAll(space, yield* linesOf(paddingKnobs(space, base)), isData);
  if (!thorough) return;
  yield* bySizes(space, base, true, isData);
  if (!isData) yield* byChoices(space, base);
}
