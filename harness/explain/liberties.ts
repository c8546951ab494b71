// The looser contracts that could excuse each kind of fault, and what each gives up.

import type { Contract, DirectKernel, DirectOperand } from '../../src/manifest/direct/kernel.js';
import { ELEMENT_TYPES, isBlock, isInteger } from '../../src/tensor/element-type.js';
import { QUANTIZED_BLOCKS } from '../hypotheses/quantizing.js';
import { hasEffect } from '../model/effects.js';
import type { FailureKind } from '../model/verdict.js';
import { type Alternative, json, withOperands } from './alternatives.js';

const inContract = (key: string, value: unknown) => `"contract": { "${key}": ${json(value)} }`;

const forEach = <T>(names: readonly string[], value: T) => Object.fromEntries(names.map((name) => [name, value]));

function withContract<Key extends keyof Contract>(
  kernel: DirectKernel,
  key: Key,
  value: Contract[Key],
  givesUp: string,
) {
  return {
    kernel: { ...kernel, contract: { ...kernel.contract, [key]: value } },
    description: inContract(key, value),
    givesUp,
  };
}

const sidesOf = (kernel: DirectKernel, fits: (operand: DirectOperand) => boolean) =>
  [['b'], ['a'], ['a', 'b']].filter((names) => names.every((name) => fits(kernel.operands[name])));

/** A load further out than the last is a wrong address, not a vector that overhangs. */
const OVERREADS = [4, 8, 12, 16, 32, 64, 128, 256];

function overreads(kernel: DirectKernel): Alternative[] {
  const { overread } = kernel.contract;
  if (overread === 'any') return [];
  if (kernel.backend === 'wgsl')
    return [
      withContract(kernel, 'overread', 'any', 'loads past an input count as faults only if they change a result'),
    ];
  return OVERREADS.filter((bytes) => bytes > overread).map((bytes) =>
    withContract(kernel, 'overread', bytes, `the caller must keep ${bytes} bytes readable past each input`),
  );
}

function races(kernel: DirectKernel): Alternative[] {
  const givesUp = 'the kernel relies on unordered writes of equal bits, which WGSL does not promise to allow';
  return kernel.contract.races === 'none' ? [withContract(kernel, 'races', 'same-value', givesUp)] : [];
}

function alignments(kernel: DirectKernel): Alternative[] {
  const { storage } = kernel;
  const inMemory = Object.entries(kernel.operands).filter(([, { decoded, block }]) => !decoded || block);
  const all = Object.entries({ ...storage?.buffers, ...Object.fromEntries(inMemory) });
  return [4, 8, 16, 64].flatMap((bytes) => {
    const names = all.flatMap(([name, { align }]) => (align < bytes ? [name] : []));
    if (names.length === 0) return [];
    const aligned = withOperands(
      kernel,
      names.filter((name) => name in kernel.operands),
      () => ({ align: bytes }),
    );
    const buffers = Object.entries(storage?.buffers ?? {}).map(([name, buffer]) => [
      name,
      { ...buffer, align: Math.max(buffer.align, bytes) },
    ]);
    return {
      kernel: { ...aligned, storage: storage && { ...storage, buffers: Object.fromEntries(buffers) } },
      // One number would also lower the alignment of an operand that has more.
      description: inContract('align', all.some(([, { align }]) => align > bytes) ? forEach(names, bytes) : bytes),
      givesUp: `the caller must align every address and stride to ${bytes} bytes`,
      denseAt: bytes,
    };
  });
}

const RANGES = [
  [-127, 127],
  [0, 127],
  [-64, 63],
] as const;

function ranges(kernel: DirectKernel): Alternative[] {
  const { storage } = kernel;
  return RANGES.flatMap((range) => {
    const narrows = ({ type, range: given }: { type: string; range?: unknown }) =>
      !given && (type === 'i8' || type === 'q8_0' || (type === 'u8' && range[0] === 0));
    const narrowed = (names: readonly string[], other: DirectKernel) => ({
      kernel: other,
      description: inContract('range', forEach(names, range)),
      givesUp: `values of ${names.join(' or ')} outside ${range[0]} to ${range[1]} still give wrong results`,
    });
    const operands = sidesOf(kernel, (operand) => !operand.decoded && narrows(operand)).map((names) =>
      narrowed(
        names.map((name) => (isBlock(kernel.operands[name].type) ? `${name}.q` : name)),
        withOperands(kernel, names, () => ({ range })),
      ),
    );
    if (!storage) return operands;
    const drawn = Object.entries(storage.fields).filter(([, field]) => narrows(field) && !field.values && !field.is);
    const groups = [...drawn.map((one) => [one]), ...(drawn.length > 1 ? [drawn] : [])];
    const ofFields = groups.map((group) => {
      const changed = Object.fromEntries(group.map(([name, field]) => [name, { ...field, range }]));
      return narrowed(Object.keys(changed), {
        ...kernel,
        storage: { ...storage, fields: { ...storage.fields, ...changed } },
      });
    });
    return [...operands, ...ofFields];
  });
}

function precisions(kernel: DirectKernel): Alternative[] {
  return (['f32', 'f16', 'bf16'] as const).flatMap((narrow) =>
    sidesOf(
      kernel,
      ({ type, precision, quantized }) =>
        !precision &&
        !quantized &&
        !isInteger(type) &&
        (isBlock(type) ? narrow !== 'f32' : ELEMENT_TYPES[type].bits > ELEMENT_TYPES[narrow].bits),
    ).map((names) => ({
      kernel: withOperands(kernel, names, () => ({ precision: narrow })),
      description: inContract('precision', forEach(names, narrow)),
      givesUp: `results are only as accurate as ${names.join(' and ')} rounded to ${narrow} would make them`,
    })),
  );
}

function quantizings(kernel: DirectKernel): Alternative[] {
  const { type, decoded, precision, quantized } = kernel.operands.a;
  if (decoded || precision || ELEMENT_TYPES[type].kind !== 'float') return [];
  return QUANTIZED_BLOCKS.filter((block) => block !== quantized).map((block) => ({
    kernel: withOperands(kernel, ['a'], () => ({ quantized: block })),
    description: inContract('precision', { a: block === 32 ? 'q8_0' : { type: 'i8', block } }),
    givesUp: `each value of a may be off by 1/254 of the greatest in its ${block === 'row' ? block : 'block'}`,
  }));
}

function clearedScratch(kernel: DirectKernel): Alternative[] {
  const { scratch, zeroed = [] } = kernel;
  const dirty = Object.keys(scratch).filter((name) => !zeroed.includes(name));
  return [...dirty.map((name) => [name]), ...(dirty.length > 1 ? [dirty] : [])].map((names) => ({
    kernel: { ...kernel, zeroed: [...zeroed, ...names] },
    description: `"scratch": ${json(Object.fromEntries(names.map((name) => [name, { bytes: scratch[name], zeroed: true }])))}`,
    givesUp: `the caller must clear ${names.join(' and ')} before every call`,
  }));
}

/** Room for a few records, and then for a copy of every operand too. */
const HEAPS = [2 ** 20, '(m * k + k * n + m * n) * 8 + 1048576'];

function heaps(kernel: DirectKernel): Alternative[] {
  if (kernel.backend !== 'wasm' || kernel.contract.heap !== undefined) return [];
  const givesUp = 'its host must let the memory grow, and accesses within the heap are not checked';
  return HEAPS.map((heap) => withContract(kernel, 'heap', heap, givesUp));
}

/** An error past the last is another function, not an approximation. */
const ACTIVATION_ERRORS = [0.0001, 0.001, 0.01, 0.05];

function activationErrors(kernel: DirectKernel): Alternative[] {
  if (!hasEffect(kernel.epilogue, 'activation')) return [];
  return ACTIVATION_ERRORS.filter((error) => error > (kernel.contract.activationError ?? 0)).map((error) =>
    withContract(
      kernel,
      'activationError',
      error,
      `any error of up to ${error} in a result passes, whatever its cause`,
    ),
  );
}

const WRONG_VALUES: readonly FailureKind[] = ['mismatch', 'portability', 'state', 'unwritten'];
const STRAYS: readonly FailureKind[] = ['stray-read', 'stray-write', 'input-changed', 'trap'];

interface Liberty {
  of(kernel: DirectKernel): Alternative[];
  /** The faults that it can remove. */
  removes: readonly FailureKind[];
  /** A kernel that needs it fails small cases too. */
  showsEarly?: boolean;
}

/** Those that give up least come first. */
const LIBERTIES: readonly Liberty[] = [
  { of: overreads, removes: ['stray-read'] },
  { of: races, removes: ['race'] },
  { of: clearedScratch, removes: [...WRONG_VALUES, ...STRAYS] },
  { of: heaps, removes: ['limit', 'trap'] },
  { of: activationErrors, removes: WRONG_VALUES, showsEarly: true },
  { of: alignments, removes: [...WRONG_VALUES, ...STRAYS], showsEarly: true },
  { of: ranges, removes: [...WRONG_VALUES, 'trap'] },
  { of: precisions, removes: WRONG_VALUES, showsEarly: true },
  { of: quantizings, removes: WRONG_VALUES, showsEarly: true },
];

/** Those that could remove every one of these kinds of fault. */
export function libertiesFor(
  kernel: DirectKernel,
  kinds: readonly FailureKind[],
  onlyLargeFail: boolean,
): Alternative[] {
  const fits = ({ removes, showsEarly }: Liberty) =>
    kinds.every((kind) => removes.includes(kind)) && !(showsEarly && onlyLargeFail);
  return LIBERTIES.filter(fits).flatMap(({ of }) => of(kernel));
}
