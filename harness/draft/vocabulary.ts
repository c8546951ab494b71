// What kernel authors usually mean by the names of their parameters, bindings and fields.

import { RESERVED_NAME } from '../../src/manifest/direct/epilogue.js';
import type { DirectManifest } from '../../src/manifest/schema.js';
import type { ElementType } from '../../src/tensor/element-type.js';

export type EpilogueStep = NonNullable<DirectManifest['epilogue']>[number];
type Axis = 'scalar' | 'row' | 'col';

const FILLER = /^(?:matrix|mat|buffer|buf|ptr|pointer|data|array|global|num|size|dim|len|count|value|val|of|u|g|p)$/;

const OPERANDS = {
  a: 'a|lhs|left|first|x|input|in|inp|src0|inputa|input0|act|activations?',
  b: 'b|rhs|right|second|w|weights?|src1|inputb|packed[bw]|filter',
  c: 'c|out|output|dst|dest|result|res|y|product',
};

const about = (pattern: (operand: string) => string, prefix: string) =>
  Object.entries(OPERANDS).map(([name, words]): [string, string] => [prefix + name, pattern(`(?:${words})`)]);

/** The first that matches counts. */
const MEANINGS: [meaning: string, pattern: string][] = [
  ['m', 'm|m[rc]|rows|arows|rowsa|outrows|aouter|height|aheight|tokens'],
  ['n', 'n|n[rc]|col(?:umn)?s|bcols|colsb|outcols|bouter|width|bwidth|outfeatures'],
  ['k', 'k|kc|inner|depth|acols|colsa|brows|rowsb|awidth|shared|common|infeatures'],
  ['batch', 'batch|batches|nbatch|bs'],
  ...about((operand) => `${operand}batchstride|batchstride${operand}|stridebatch${operand}|bs${operand}`, 'stride'),
  ...about((operand) => `(?:ld|rs|rowstride|stride)${operand}|${operand}(?:ld|m?stride|rowstride|pitch)`, 'ld'),
  ...about((operand) => `off(?:set)?${operand}|${operand}off(?:set)?`, 'offset'),
  ...about((operand) => operand, ''),
  ['bias', '(?:row|col)?bias(?:es)?'],
  ['alpha', 'alpha'],
  ['beta', 'beta'],
  ['scale', '(?:row|col|out|output)?scales?'],
  ['lo', '(?:out|output|clamp)?(?:lo|low|lower|v?min|minimum)'],
  ['hi', '(?:out|output|clamp)?(?:hi|high|upper|v?max|maximum)'],
  ['d', 'd|residual|addend|skip'],
  ['work', 'work|workspace|scratch|te?mp'],
];

/** The manifest's name for what `name` seems to be, such as `lda` for `aRowStride`. */
export function meaningOf(name: string): string | undefined {
  const spaced = name.replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, '$1$3 $2$4');
  const words = spaced.toLowerCase().split(/[^a-z\d]+/);
  const text = words.filter((word) => !FILLER.test(word)).join('');
  return MEANINGS.find(([, pattern]) => new RegExp(`^(?:${pattern})$`).test(text))?.[0];
}

export const isBufferMeaning = (meaning = ''): boolean => /^(?:[abcd]|bias|work)$/.test(meaning);

/** With both `lda` and `strideA`, the second is the step between the matrices of a batch. */
export function meaningsOf(names: readonly string[]): (string | undefined)[] {
  const meanings = names.map(meaningOf);
  return meanings.map((meaning, index) => {
    const twice = meanings.indexOf(meaning) !== meanings.lastIndexOf(meaning);
    const isStride = twice && meaning?.startsWith('ld') && !/ld|row/i.test(names[index]);
    return isStride ? meaning?.replace('ld', 'stride') : meaning;
  });
}

/** The usual order of the ops that these operands stand for. `axisOf` tells how a vector or scalar applies. */
export function epilogueFor(operands: readonly unknown[], axisOf: (name: string) => Axis, integer: boolean) {
  const steps: [string, EpilogueStep][] = [
    ['alpha', { op: 'scalar-mul', operand: 'alpha' }],
    ['bias', { op: `${axisOf('bias')}-add`, operand: 'bias' }],
    ['beta', { op: 'add-unicast', operand: 'c', scale: 'beta' }],
    ['d', { op: 'add-unicast', operand: 'd' }],
    ['lo', { op: 'scalar-max', operand: 'lo' }],
    ['hi', { op: 'scalar-min', operand: 'hi' }],
  ];
  const scaling: EpilogueStep = { op: `${axisOf('scale')}-${integer ? 'requantize' : 'mul'}`, operand: 'scale' };
  steps.splice(integer ? 2 : 1, 0, ['scale', scaling]);
  return steps.filter(([name]) => operands.includes(name)).map(([, step]) => step);
}

/** An activation that the source's code names. */
export function activationIn(code: string): EpilogueStep[] {
  const named = (['gelu', 'silu', 'sigmoid'] as const).find((op) => new RegExp(`\\b${op}\\w*\\(`, 'i').test(code));
  if (named === 'gelu' || !named) {
    // The exact gelu is told from the approximation by its erf.
    if (/(?<![a-z])erf[cf]?(?![a-z])|[a-z]Erf(?![a-z])/.test(code)) return [{ op: 'gelu-erf' }];
  }
  if (named) return [{ op: named }];
  const hasRelu = /\brelu\(|\bmax\([^;]*, *0\.0?[fh]?\)|\bmax\(0\.0?[fh]?,/i.test(code);
  return hasRelu ? [{ op: 'relu' }] : [];
}

/** A work buffer keeps its own name, unless a manifest has another use for that. */
export const scratchNameFor = (name: string): string =>
  /^[A-Za-z_]\w*$/.test(name) && !RESERVED_NAME.test(name) && meaningOf(name) !== name
    ? name
    : `work_${name.replace(/\W/g, '_')}`;

/** Bytes that are likely to be enough for what a pass makes of the operands that it reads. */
export function bytesMadeFrom(operands: readonly unknown[], shares = 16): string {
  if (operands.includes('a') === operands.includes('b')) return `m * n * ${4 * shares}`;
  return `(${operands.includes('a') ? 'm' : 'n'} + 64) * (k + 64) * 4`;
}

export const withoutComments = (text: string): string => text.replace(/\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g, '');

/** `types`, less what is the default. */
export function typesKey(types: Record<string, ElementType | undefined>): Record<string, ElementType> {
  const given = Object.entries(types).flatMap(([name, type]) => (type && type !== 'f32' ? [[name, type]] : []));
  return Object.fromEntries(given);
}
