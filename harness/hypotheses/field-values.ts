// Fields that are left out, or whose bits are misread.

import { range } from '../../src/integers.js';
import { bitsOf, isFloatField } from '../../src/manifest/fields/field-type.js';
import { arraysIn, DECODE_INDICES, namesOf } from '../../src/manifest/fields/storage.js';
import { parseOverFields, partsOf } from '../../src/manifest/syntax.js';
import { counted } from '../counted.js';
import { storageScope } from '../model/problem.js';
import { FORMATS, fieldFormat } from '../reference/formats.js';
import type { Hypothesis, Scene } from './hypothesis.js';
import { groupsOf, outputWith, type StoredOperand, storedOperands, theFields } from './stored.js';

/** How a value is misread, in words that follow "The field q is", and the ways in which that may come out. */
type Misreading = [how: string, ...reads: ((value: number) => number)[]];

const LEFT_OUT = 'left out, as if 0';

const wrapped = (value: number, bits: number, signed: boolean) => {
  const least = signed ? -(2 ** (bits - 1)) : 0;
  return value - 2 ** bits * Math.floor((value - least) / 2 ** bits);
};

/** The numbers that the expression subtracts from the field, such as the 8 of q4_0. */
function offsetsOf({ problem }: Scene, { storage, side }: StoredOperand, name: string): number[] {
  const offsets = partsOf(parseOverFields(storage.decode[side] ?? 0)).flatMap((part) => {
    if (part.kind !== 'apply' || part.op !== '-' || part.operands[1].kind !== 'number') return [];
    const reads = arraysIn(storage, part.operands[0], namesOf(DECODE_INDICES[side])).includes(name);
    return reads ? [storageScope(problem, storage).evaluateTree(part.operands[1])] : [];
  });
  return [...new Set(offsets)];
}

function* ofInteger(bits: number, signed: boolean, offsets: readonly number[]): Iterable<Misreading> {
  for (const offset of offsets) {
    yield [`used without its offset: ${offset} is not subtracted`, (value) => value + offset];
    yield [`used with the wrong sign on its offset: ${offset} is added`, (value) => value + 2 * offset];
    if (signed) continue;
    yield [`read as signed, in place of having ${offset} subtracted`, (value) => wrapped(value, bits, true) + offset];
  }
  yield [
    signed ? 'signed, and is read as unsigned' : 'unsigned, and is read as signed',
    (value) => wrapped(value, bits, !signed),
  ];
  const fewer = range(bits - 1).map((less) => bits - 1 - less);
  for (const kept of fewer.filter((count) => count <= 8 || count % 8 === 0)) {
    const cuts = (signed ? [true, false] : [false]).map((sign) => (value: number) => wrapped(value, kept, sign));
    yield [`cut to its low ${counted(kept, 'bit')}, of ${bits}: the high bits are lost`, ...cuts];
  }
  yield ['read as 1 more than is stored', (value) => value + 1];
  yield ['read as 1 less than is stored', (value) => value - 1];
}

export function* ofFloat(smallestNormal: number): Iterable<Misreading> {
  const below = (read: (value: number) => number) => (value: number) =>
    Math.abs(value) < smallestNormal ? read(value) : value;
  const withLeadingOne = (value: number) => (value + (value < 0 || Object.is(value, -0) ? -1 : 1) * smallestNormal) / 2;
  yield ['read as 0 where it is subnormal', below(() => 0)];
  yield [
    'read with a leading 1 where it is subnormal, as if it were normal',
    below(withLeadingOne),
    below((value) => value && withLeadingOne(value)),
  ];
  yield ['read without its sign', Math.abs];
}

export function* fieldValues(scene: Scene): Iterable<Hypothesis> {
  for (const operand of storedOperands(scene.problem)) {
    for (const names of groupsOf(operand)) {
      const misreadings: Misreading[] = [
        [LEFT_OUT, () => 0],
        ['left out, as if 1', () => 1],
        ['used with the wrong sign', (value) => -value],
      ];
      const [{ type }, ...others] = names.map((name) => operand.storage.fields[name]);
      if (!isFloatField(type) && others.length === 0)
        misreadings.push(...ofInteger(bitsOf(type), type[0] === 'i', offsetsOf(scene, operand, names[0])));
      else if (isFloatField(type) && others.every((other) => other.type === type))
        misreadings.push(...ofFloat(Math.max(fieldFormat(type).smallestNormal, FORMATS.f32.smallestNormal)));
      for (const [how, ...reads] of misreadings) {
        const predict = () => reads.flatMap((read) => outputWith(scene, operand, names, read));
        // A sum of zero in some cells has many other causes.
        yield { says: `${theFields(names)} ${how}.`, predict, everywhere: how === LEFT_OUT };
      }
    }
  }
}
