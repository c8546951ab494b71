// The operands that are stored as fields, and the output if some of their fields were read as other values.

import { ceilDiv } from '../../src/integers.js';
import { readBuffer } from '../../src/manifest/fields/buffers.js';
import {
  arraysIn,
  DECODE_INDICES,
  decodedSides,
  FieldError,
  namesOf,
  type Side,
  type Storage,
} from '../../src/manifest/fields/storage.js';
import { parseOverFields } from '../../src/manifest/syntax.js';
import { blockLengthOf, bytesFor, isBlock } from '../../src/tensor/element-type.js';
import { type Expectation, type Problem, storageScope } from '../model/problem.js';
import { decodeSide } from '../reference/decode.js';
import { outputOf, type Scene } from './hypothesis.js';

export type Fields = NonNullable<Problem['fields']>;

export interface StoredOperand {
  side: Side;
  storage: Storage;
  fields: Fields;
  /** The fields that its expression reads. */
  names: string[];
}

/** q4_0 and q8_0 are element types, and here get the description that a format has, so that one set of hypotheses serves. */
function blocksAsFields(problem: Problem, side: Side): Pick<StoredOperand, 'storage' | 'fields'> | undefined {
  const rule = problem.formula.operands[side];
  const bytes = problem.blocks[side];
  if (!bytes || !isBlock(rule.type) || rule.depth !== undefined) return undefined;
  const [, lane] = DECODE_INDICES[side];
  const [copies, length] = [rule.shared ? 1 : 'batch', blockLengthOf(rule.type)];
  const blocks = ceilDiv(problem.k, length);
  const over = [['h', copies], lane, ['g', `ceil(k / ${length})`]] as const;
  const start = `((h * ${lane[1]} + ${lane[0]}) * ${blocks} + g) * ${8 * bytesFor(rule.type, length)}`;
  const block = `h, ${lane[0]}, floor(p / ${length})`;
  const [type, place, offset] =
    rule.type === 'q4_0' ? (['u4', 't % 16 * 8 + floor(t / 16) * 4', ' - 8'] as const) : (['i8', 't * 8', ''] as const);
  const storage: Storage = {
    fields: {
      [`${side}.d`]: { type: 'f16', over, buffer: side, at: start },
      [`${side}.q`]: { type, over: [...over, ['t', length]], buffer: side, at: `${start} + 16 + ${place}` },
    },
    decode: { [side]: `${side}.d[${block}] * (${side}.q[${block}, p % ${length}]${offset})` },
    buffers: { [side]: { align: 1 } },
    operands: { [side]: [copies] },
    defines: {},
    vary: {},
  };
  return { storage, fields: readBuffer(storage, side, storageScope(problem, storage), bytes) };
}

export function storedOperands(problem: Problem): StoredOperand[] {
  const { storage: own } = problem.formula;
  return (['b', 'a'] as const).flatMap((side) => {
    const isDecoded = own && problem.fields && decodedSides(own).includes(side);
    const stored = isDecoded ? { storage: own, fields: problem.fields ?? {} } : blocksAsFields(problem, side);
    if (!stored) return [];
    const { storage, fields } = stored;
    const read = arraysIn(storage, parseOverFields(storage.decode[side] ?? 0), namesOf(DECODE_INDICES[side]));
    return [{ side, storage, fields, names: read.filter((name) => name in fields) }];
  });
}

/** Each field alone, then those with the same indices together: the parts of a split value go wrong as one. */
export function groupsOf({ storage, names }: StoredOperand): string[][] {
  const indicesOf = (name: string) => String(storage.fields[name].over);
  const kin = (name: string) => names.filter((other) => indicesOf(other) === indicesOf(name));
  const families = names.map(kin).filter(([first], at) => first === names[at]);
  const pairs = (family: string[]) => family.flatMap((left, at) => family.slice(at + 1).map((right) => [left, right]));
  return [
    ...names.map((name) => [name]),
    ...families.filter(({ length }) => length <= 4).flatMap(pairs),
    ...families.filter(({ length }) => length > 2),
  ];
}

/** The output with other values in these fields. There is none if that changes nothing. */
export function outputWith(
  scene: Scene,
  { side, storage, fields }: StoredOperand,
  names: readonly string[],
  value: (own: number, element: number, name: string) => number,
): Expectation[] {
  const changed = names.map(
    (name) => [name, Float64Array.from(fields[name], (own, at) => value(own, at, name))] as const,
  );
  if (changed.every(([name, values]) => values.every((one, at) => one === fields[name][at]))) return [];
  const { problem } = scene;
  const misread = { ...problem, values: { ...problem.values }, fields: { ...fields, ...Object.fromEntries(changed) } };
  try {
    decodeSide(misread, storage, side);
  } catch (error) {
    // The field is an index, and has left its range.
    if (error instanceof FieldError) return [];
    throw error;
  }
  return outputOf(scene, misread);
}

/** As the subject of a sentence, with its verb. */
export function theFields(names: readonly string[]): string {
  if (names.length === 1) return `The field ${names[0]} is`;
  return `The fields ${names.slice(0, -1).join(', ')} and ${names.at(-1)} are`;
}
