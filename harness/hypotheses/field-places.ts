// Fields that are read at the wrong place: a neighbour's scale, codes in another order, a wrong distance between lanes.

import { range } from '../../src/integers.js';
import { namesIn } from '../../src/manifest/expression.js';
import { readBuffer, writeBuffer } from '../../src/manifest/fields/buffers.js';
import { bitsOf } from '../../src/manifest/fields/field-type.js';
import { extentsOf, fieldsIn, type StoredField } from '../../src/manifest/fields/storage.js';
import { storageScope } from '../model/problem.js';
import { dirtOf } from '../subjects/direct/scratch.js';
import type { Hypothesis, Scene } from './hypothesis.js';
import { groupsOf, outputWith, type StoredOperand, storedOperands, theFields } from './stored.js';

const NOUNS: Readonly<Record<string, string>> = { m: 'row', n: 'column', k: 'k step', batch: 'matrix' };

/** The distances between lanes that are tried, on either side of the dense one, in elements. */
const MOST_PADDING = 8;

const product = (extents: readonly number[]) => extents.reduce((all, extent) => all * extent, 1);

/** "column" or "block", or else the index's own name. */
function nounOf([index, extent]: StoredField['over'][number]): string {
  if (Object.hasOwn(NOUNS, extent)) return NOUNS[extent];
  return namesIn(extent).includes('k') ? 'block' : index;
}

function* wrongIndices(scene: Scene, operand: StoredOperand, names: readonly string[]): Iterable<Hypothesis> {
  const { storage, fields } = operand;
  const field = storage.fields[names[0]];
  const extents = extentsOf(field, storageScope(scene.problem, storage));
  for (const [at, index] of field.over.entries()) {
    const [extent, stride, noun] = [extents[at], product(extents.slice(at + 1)), nounOf(index)];
    const readAt = (how: string, ...moves: ((own: number) => number)[]): Hypothesis => ({
      says: `${theFields(names)} read ${how}.`,
      predict: () =>
        moves.flatMap((move) =>
          outputWith(scene, operand, names, (_, element, name) => {
            const own = Math.floor(element / stride) % extent;
            return fields[name][element + (move(own) - own) * stride] ?? Number.NaN;
          }),
        ),
    });
    yield readAt(`from the first ${noun} for every ${noun}: the index ${index[0]} stays 0`, () => 0);
    for (const [by, neighbour] of [[1, 'next'] as const, [-1, 'previous'] as const]) {
      // At the end the kernel may stay, wrap, or run on into the next lane.
      yield readAt(
        `from the ${neighbour} ${noun}: the index ${index[0]} is off by one`,
        (own) => Math.min(Math.max(own + by, 0), extent - 1),
        (own) => (own + by + extent) % extent,
        (own) => own + by,
      );
    }
    yield readAt(
      `from the other ${noun} of each pair: the index ${index[0]} has its lowest bit flipped`,
      (own) => own ^ 1,
      (own) => Math.min(own ^ 1, extent - 1),
    );
    yield readAt(`from the first ${noun} of each pair: the index ${index[0]} loses its lowest bit`, (own) => own & ~1);
    for (const last of range(Math.min(extent - 1, 8)).slice(1))
      yield readAt(`from ${noun} ${last} for every later ${noun}: the index ${index[0]} stops at ${last}`, (own) =>
        Math.min(own, last),
      );
    for (let period = 2; period < extent && period <= 64; period *= 2)
      yield readAt(`from an earlier ${noun}: the index ${index[0]} wraps at ${period}`, (own) => own % period);
  }
}

/** The field as it would be read from its buffer, with each byte changed, or with its elements at other places. */
function reread(scene: Scene, operand: StoredOperand, name: string, byte: (bits: number) => number, at?: string) {
  const { storage, fields } = operand;
  const field = storage.fields[name];
  const { buffer = '' } = field;
  const scope = storageScope(scene.problem, storage);
  const written = writeBuffer(storage, buffer, scope, fields, dirtOf(scene));
  // A wrong distance may lead past the end.
  const bytes = new Uint8Array(written.length + 4 * MOST_PADDING * fields[name].length).fill(dirtOf(scene));
  bytes.set(written.map(byte));
  const alone = {
    ...storage,
    fields: { [name]: { ...field, at: at ?? field.at } },
    buffers: { [buffer]: { align: 1 } },
  };
  const values = readBuffer(alone, buffer, scope, bytes)[name];
  return outputWith(scene, operand, [name], (_, element) => values[element]);
}

function* wrongOrders(scene: Scene, operand: StoredOperand, name: string): Iterable<Hypothesis> {
  const values = operand.fields[name];
  const bits = bitsOf(operand.storage.fields[name].type);
  const subject = theFields([name]);
  if (bits >= 8) return;
  const reversed = (width: number) => (byte: number) =>
    range(8 / width).reduce((out, at) => (out << width) | ((byte >> (at * width)) & (2 ** width - 1)), 0);
  yield {
    says: `${subject} read with the two nibbles of each byte swapped.`,
    predict: () => reread(scene, operand, name, reversed(4)),
  };
  if (bits <= 2) {
    yield {
      says: `${subject} read from the high bits of each byte first, where the lowest come first.`,
      predict: () => reread(scene, operand, name, reversed(bits)),
    };
  }
  if (8 % bits !== 0) return;
  const each = 8 / bits;
  for (let length = 2 * each; length <= Math.min(values.length, 256); length *= 2) {
    const apart = length / each;
    const moved = (ways: number) => () =>
      outputWith(scene, operand, [name], (_, element) => {
        const at = element % length;
        return values[element - at + (at % ways) * (length / ways) + Math.floor(at / ways)] ?? Number.NaN;
      });
    const [split, interleaved] = [`codes ${apart} apart, in blocks of ${length}`, 'neighbouring codes'];
    const as = (taken: string, stored: string) =>
      `${subject} read as if each byte held ${taken}, but it holds ${stored}.`;
    yield { says: as(interleaved, split), predict: moved(each) };
    yield { says: as(split, interleaved), predict: moved(apart) };
  }
}

/** Of a field that has a buffer to itself, with a run of elements for each lane. */
function* wrongDistances(scene: Scene, operand: StoredOperand, name: string): Iterable<Hypothesis> {
  const { storage } = operand;
  const field = storage.fields[name];
  const isAlone = Object.values(storage.fields).filter(({ buffer }) => buffer === field.buffer).length === 1;
  if (!isAlone || field.over.length !== 2) return;
  const [outer, inner] = field.over;
  const [count, length] = extentsOf(field, storageScope(scene.problem, storage));
  const placed = (element: string) =>
    reread(scene, operand, name, (byte) => byte, `(${element}) * ${bitsOf(field.type)}`);
  const subject = theFields([name]);
  yield {
    says: `${subject} read transposed, as if its indices were ${inner[0]}, ${outer[0]}.`,
    predict: () => placed(`${inner[0]} * ${count} + ${outer[0]}`),
  };
  const distances = range(2 * MOST_PADDING + 1).map((more) => length + more - MOST_PADDING);
  yield {
    says: `${subject} read with a wrong distance from one ${nounOf(outer)} to the next${field.at === undefined ? '' : `: its place in bits is ${field.at}`}.`,
    *predict() {
      for (const distance of distances) if (distance > 0) yield* placed(`${outer[0]} * ${distance} + ${inner[0]}`);
    },
  };
}

export function* fieldPlaces(scene: Scene): Iterable<Hypothesis> {
  for (const operand of storedOperands(scene.problem)) {
    const { storage, fields } = operand;
    const isWritten = (name: string) =>
      storage.fields[name].buffer !== undefined &&
      fieldsIn(storage, storage.fields[name].buffer).every((other) => other in fields);
    const written = operand.names.filter(isWritten);
    for (const name of written) yield* wrongOrders(scene, operand, name);
    for (const names of groupsOf(operand)) yield* wrongIndices(scene, operand, names);
    for (const name of written) yield* wrongDistances(scene, operand, name);
  }
}
