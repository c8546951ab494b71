// Generates `finish`, which is inlined after a k loop and interprets the op list on accumulators in registers.

import { range } from '../../integers.js';
import { SourceWriter } from '../../source-writer.js';
import { type Design, type TileLayout, tileLayoutOf, VECTOR_BYTES } from '../kernel.js';
import { STEPS, type StepName, type StepRow, stepsFor, type Terms } from '../steps.js';
import { stepMember } from './layout.js';

export interface Accumulator {
  name: string;
  row: number;
  vector: number;
}

/** In the order of `finish`'s parameters. */
export const accumulatorsOf = ({ finishedRows, vectors }: TileLayout): Accumulator[] =>
  range(finishedRows).flatMap((row) => range(vectors).map((vector) => ({ name: `acc${row}_${vector}`, row, vector })));

function termsOf({ name, row, vector }: Accumulator, step: StepRow, geometry: TileLayout): Terms {
  const colOffset = vector * VECTOR_BYTES;
  return {
    acc: name,
    x: { scalar: 'x', row: `x${row}`, col: `x${vector}` }[step.x ?? 'scalar'],
    cell: (value) => [`at + ${row} * stride`, ...(value ? [value] : []), colOffset].join(', '),
    offset: row * geometry.vectors * VECTOR_BYTES + colOffset,
    colOffset,
  };
}

function writeStep(out: SourceWriter, step: StepRow, geometry: TileLayout): void {
  const accumulators = accumulatorsOf(geometry);
  if (step.x === 'scalar') out.line('const x = splatAt(changetype<usize>(op));');
  if (step.x === 'row')
    for (const row of range(geometry.finishedRows)) out.line(`const x${row} = splatAt(at + ${row} * stride);`);
  if (step.x === 'col') {
    for (const vector of range(geometry.vectors))
      out.line(`const x${vector} = v128.load(at, ${vector * VECTOR_BYTES});`);
  }
  if (!step.long || accumulators.length === 1) {
    const statements = accumulators.map((accumulator) => step.statement(termsOf(accumulator, step, geometry)));
    for (const statement of new Set(statements)) out.line(statement);
    return;
  }
  const names = accumulators.map(({ name }) => name);
  out.block(`for (let turns = ${names.length}; turns; turns--)`, () => {
    out.line(`let first = ${names[0]};`);
    out.line(step.statement({ ...termsOf(accumulators[0], step, geometry), acc: 'first' }));
    for (const [index, name] of names.entries()) out.line(`${name} = ${names[index + 1] ?? 'first'};`);
  });
}

function writeCases(out: SourceWriter, names: StepName[], geometry: TileLayout): void {
  for (const name of names) {
    out.block(`case OpKind.${stepMember(name)}:`, () => {
      if (STEPS[name].partial) out.line('const partial = tile.partial;');
      writeStep(out, STEPS[name], geometry);
      out.line('break;');
    });
  }
}

function writeStaging(out: SourceWriter, accumulators: Accumulator[]): void {
  out.line('// No vector lives across the call, or the engine would keep a copy on the stack all through the k loop.');
  out.line('const spilled = tile.spilled;');
  for (const [index, { name }] of accumulators.entries())
    out.line(`v128.store(spilled, ${name}, ${index * VECTOR_BYTES});`);
  out.line('stage(tile, op, at);');
  for (const [index, { name }] of accumulators.entries())
    out.line(`${name} = v128.load(spilled, ${index * VECTOR_BYTES});`);
  out.line('at = tile.staged;\nstride = ROW_BYTES;');
}

export function finishSource(design: Design): string {
  const geometry = tileLayoutOf(design);
  const accumulators = accumulatorsOf(geometry);
  const steps = stepsFor(design.types.acc);
  const [short, long] = [steps.filter((name) => !STEPS[name].long), steps.filter((name) => STEPS[name].long)];
  const out = new SourceWriter();
  out.line('import * as activations from "./activations";');
  out.line('import { add, addProduct, greatest, leakyRelu, least, mul, requantize, rsub } from "./lanes";');
  out.line('import { scaleAndRound, splatAt, sub, zero } from "./lanes";');
  out.line('import { Op, ROW_BYTES, OpKind, Tile } from "./layout";');
  out.line('import { stage } from "./stage";\n');
  const parameters = accumulators.map(({ name }) => `${name}: v128`).join(', ');
  out.block(`@inline export function finish(ops: usize, ${parameters}): void`, () => {
    out.line('const tile = changetype<Tile>(ops);\nlet op = changetype<Op>(tile.ops);');
    const interpret = () => {
      out.line('let stride = op.rowStride;');
      out.line('let at = op.address + tile.row * stride + tile.col * op.colStride;');
      out.block('if (op.stagedWhen & tile.border)', () => writeStaging(out, accumulators));
      out.block('switch (<i32>op.step)', () => {
        writeCases(out, short, geometry);
        out.line('// Apart from the rest, or the engine builds the constants that these share for every tile.');
        out.block('default:', () => out.block('switch (<i32>op.step)', () => writeCases(out, long, geometry)));
      });
      out.line('op = changetype<Op>(op.next);');
    };
    out.block('do', interpret, '} while (changetype<usize>(op));');
  });
  return out.toString();
}
