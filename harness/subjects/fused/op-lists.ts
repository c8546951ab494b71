// The op lists that the fused suites run, spelt as in a case's `ops` trait.

import { range } from '../../../src/integers.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { OP_NAMES, OPS, type OpName, ROUNDING_POLICIES } from '../../../src/kernel/ops/table.js';
import { appliesTo } from '../../../src/kernel/ops/validate.js';
import { isFormat } from '../../../src/manifest/formats/index.js';
import type { Random } from '../../../src/tensor/random.js';
import { depthUnitOf, matrixTypesOf } from './formula.js';

/** A generated wasm kernel has a loop of its own for this list, which takes the whole tiles of a row together. */
export const LAYER_OPS = 'matmul+col-add+scalar-max+scalar-min+store';

function spellings(op: OpName): string[] {
  if (OPS[op].rounds) return ROUNDING_POLICIES.map((policy) => `${op}:${policy}`);
  return op === 'add-unicast' ? [op, `${op}:scaled`] : [op];
}

/** These run in lists of their own, after the rest, so that a seed still gives the other ops the cases that it gave. */
const SEPARATE_OPS: readonly OpName[] = ['relu', 'gelu-erf'];

export const separateOps = ({ types }: KernelInfo): string[] => SEPARATE_OPS.filter((op) => appliesTo(op, types.acc));

const epilogueOps = ({ types }: KernelInfo) =>
  OP_NAMES.filter((op) => op !== 'matmul' && op !== 'store' && !SEPARATE_OPS.includes(op) && appliesTo(op, types.acc));

export const generalOps = (kernel: KernelInfo): string[] =>
  epilogueOps(kernel)
    .filter((op) => OPS[op].only !== 'integer')
    .flatMap(spellings);

export const integerOps = (kernel: KernelInfo): string[] =>
  epilogueOps(kernel)
    .filter((op) => OPS[op].only === 'integer')
    .flatMap(spellings);

/** These flatten or shrink the accumulators, so each is best seen on a tile of its own. */
const needsFreshTile = (token: string) => OPS[token.split(':')[0] as OpName].only !== undefined;

const withOwnStore = ({ types }: KernelInfo, token: string) =>
  `${needsFreshTile(token) ? 'load-tile+' : ''}${token}+store:${types.acc}`;

/** Several ops to a list, each before a store, dealt out so that the clamps do not follow each other. */
function dealtOut(kernel: KernelInfo, tokens: readonly string[]): string[] {
  const lists = Math.ceil(tokens.length / 7);
  return range(lists).map((list) => {
    const dealt = tokens.filter((_, index) => index % lists === list);
    return ['matmul', ...dealt.map((token) => withOwnStore(kernel, token))].join('+');
  });
}

/** Lists in which each op is seen alone, between two stores. Every list costs WGSL a pipeline, so there they share. */
export function eachAlone(kernel: KernelInfo, tokens: readonly string[]): string[] {
  if (kernel.backend === 'wgsl') return dealtOut(kernel, tokens);
  const store = `store:${kernel.types.acc}`;
  return tokens.flatMap((token) => [
    `matmul+${token}+${store}`,
    ...(needsFreshTile(token) ? [`load-tile+${token}+${store}`] : []),
  ]);
}

/** Every conversion in two lists, of which only the first multiplies. */
function sharedConversions(kernel: KernelInfo): string[] {
  const types = matrixTypesOf(kernel);
  // Stored in its own type alone, a value that lost its sign on the way in would come out right.
  // On WGSL each group is a pass, and starts by adding, so that what the pass before hands on matters.
  const narrow = types.slice(1).map((type) => `add-unicast:${type}+store:${types[0]}+load-tile:${type}+store:${type}`);
  return [
    ['matmul+add-unicast:in-place:scaled+store', ...types.map((type) => `store:${type}`)].join('+'),
    ['load-tile', ...narrow].join('+'),
  ];
}

/** Reads and writes of every type that the accumulator converts, and C updated in place. */
export function conversions(kernel: KernelInfo): string[] {
  if (kernel.backend === 'wgsl') return sharedConversions(kernel);
  return matrixTypesOf(kernel).flatMap((type) => [
    `matmul+store:${type}`,
    `matmul+add-unicast:${type}+store`,
    `load-tile:${type}+add-unicast:${type}:scaled+store:${type}`,
    `matmul+add-unicast:in-place:scaled+store:${type}`,
    `add-unicast:in-place+matmul+store:${type}`,
  ]);
}

/**
 * Every op and every conversion, for shapes at which each product is costly. WGSL keeps the lists of its other suites,
 * whose pipelines are built already. On wasm the ops share one product, and the later lists start from a fresh tile.
 */
export function fewestLists(kernel: KernelInfo): { ops: string[]; conversions: string[] } {
  const lists = [generalOps, separateOps, integerOps].flatMap((tokensOf) => dealtOut(kernel, tokensOf(kernel)));
  const joined = lists.map((list, index) => (index === 0 ? list : list.replace('matmul', 'load-tile'))).join('+');
  return { ops: kernel.backend === 'wgsl' ? lists : [joined], conversions: sharedConversions(kernel) };
}

/** Ops before, between and after matmuls, with stores on the way. `including` follows the first matmul. */
export function randomChain(kernel: KernelInfo, random: Random, including: readonly string[]): string {
  const tokens = [...generalOps(kernel), ...integerOps(kernel)].filter(
    (token) => token !== 'clear' && token !== 'load-tile',
  );
  const some = (most: number) => range(random.integer(0, most)).map(() => random.pick(tokens));
  const sometimes = (chance: number, list: string[]) => (random.uniform() < chance ? list : []);
  const store = () => `store:${random.pick(matrixTypesOf(kernel))}`;
  const restart = [store(), random.pick(['clear', 'load-tile'])];
  // Fields describe one B.
  const second = isFormat(kernel.types.b) ? [] : [`matmul:${depthUnitOf(kernel) * random.integer(0, 5)}`];
  return [
    ...sometimes(0.5, ['load-tile', ...some(2)]),
    'matmul',
    ...including,
    ...some(3),
    ...sometimes(0.4, [...sometimes(0.3, restart), ...second, ...some(2)]),
    ...sometimes(0.3, [store(), random.pick(tokens)]),
    store(),
  ].join('+');
}
