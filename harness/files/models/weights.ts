// Finds the weight matrices among a model's tensors, and their true sizes.
//
// A matrix is stored n×k, one row for each output. A packed one comes with companions, such as its scales, which share
// the start of its name; their lengths tell how many values its words hold. Names tell lookups and convolutions apart.

import { counted } from '../../counted.js';
import { groupBy } from '../../group-by.js';
import type { NamedShape } from '../shape-rows.js';
import { type ModelTensor, quote } from './header.js';

export interface Weight {
  name: string;
  /** The type of its elements or blocks, or for a packed one its packing: `gptq`, `awq`, `mlx` or `fp4`. */
  type: string;
  n: number;
  k: number;
  /** How many matrices are stacked in it, as one for each expert. */
  stacked: number;
  /** Its own tensor, and then its companions. */
  parts: ModelTensor[];
  /** A table whose rows are only looked up. */
  isLookup?: boolean;
}

export interface Model {
  file: string;
  weights: Weight[];
  /** Each other tensor's name, and what it is. */
  others: Map<string, string>;
  notes: string[];
}

type Sizes = Pick<Weight, 'type' | 'n' | 'k'> & { stack: number[] };

const OWN = /^(.*?)(?:(?:^|\.)(?:qweight|weight_packed|weight)|_blocks)$/s;
const COMPANION =
  /^(.*?)(?:(?:^|\.)(?:scales?|biases|qzeros|zeros|g_idx|SCB|(?:weight[._]|input_)[\w.]*(?:scale|zero|shape|idx|absmax|quant|format)[\w.]*|weight_scale\w*)|_scales)$/s;
const NO_MATRIX = /(?:[._]bias|norm\.weight|\.A_log|\.ssm_a|mask|position_ids|inv_freq)$/;
const CONVOLUTION = /conv(?!ert)[^.]*(?:\.\d+)?\.weight$|patch_emb/i;
const TOKEN_TABLE = /(?:^|\.)(?:token_embd|embed_tokens|tok_embeddings|word_embeddings|wte|shared)\.weight$/;
const LOOKUP =
  /(?:^|[._])(?:embd|embed|embeddings?|embed_(?:in|positions)|wpe|token_types|rel_b|attention_bias)(?:\.weight)?$/;
const OUTPUT_HEAD = /^output\.weight$|(?:^|\.)(?:lm_head|embed_out)\./;

/** The taps of a one-dimensional convolution are fewer than any k. */
const MOST_TAPS = 15;
const PACKED_BITS = [2, 3, 4, 5, 6, 8];
/** MLX's own default comes first. */
const MLX_GROUPS = [64, 32, 128];

const partNamed = (parts: readonly ModelTensor[], pattern: RegExp) => parts.find(({ name }) => pattern.test(name));

/** GPTQ packs words along k, and AWQ along n. Both keep a row of scales for each group. */
function wordSizes([own, ...companions]: readonly ModelTensor[]): Sizes | undefined {
  const [rows, cols] = own.lengths.slice(-2);
  const [n, zeros] = [/scales$/, /qzeros$/].map((pattern) => partNamed(companions, pattern)?.lengths.at(-1) ?? 0);
  const stack = own.lengths.slice(0, -2);
  if (cols !== n) return PACKED_BITS.includes((32 * cols) / n) ? { type: 'awq', n, k: rows, stack } : undefined;
  const k = partNamed(companions, /g_idx$/)?.lengths.at(-1) ?? (rows * n) / zeros;
  return PACKED_BITS.includes((32 * rows) / k) ? { type: 'gptq', n, k, stack } : undefined;
}

/** Nothing if it is packed in a way that is not known here. */
function sizesOf(parts: readonly ModelTensor[], mlxGroup?: number): Sizes | undefined {
  const [{ name, type, lengths }, ...companions] = parts;
  const [[n, length], stack] = [lengths.slice(-2), lengths.slice(0, -2)];
  const scales = partNamed(companions, /[._]scales?$/);
  const groups = scales?.lengths.at(-1) ?? 0;
  if (name.endsWith('qweight')) return type === 'i32' ? wordSizes(parts) : undefined;
  if (name.endsWith('_blocks') && scales && lengths.length > 2)
    return { type: 'fp4', n: lengths[lengths.length - 3], k: 2 * n * length, stack: stack.slice(0, -1) };
  if (type === 'u8' && scales && ['e4m3', 'e8m0', 'u8'].includes(scales.type))
    return { type: 'fp4', n, k: 2 * length, stack };
  if (type === 'u32' && scales) {
    if (scales.type === 'u8') return { type: 'mlx', n, k: length * (length === 8 * groups ? 4 : 8), stack };
    const group = [mlxGroup ?? 0, ...MLX_GROUPS].find((size) => PACKED_BITS.includes((32 * length) / (size * groups)));
    return group ? { type: 'mlx', n, k: group * groups, stack } : undefined;
  }
  const isPacked = name.endsWith('weight_packed') || partNamed(companions, /absmax$/);
  return isPacked ? undefined : { type, n, k: length, stack };
}

/** The weight, or what the tensor is instead. */
function weightOf(parts: ModelTensor[], mlxGroup?: number): Weight | string {
  const [{ name, lengths }] = parts;
  if (lengths.length < 2 || lengths.includes(0) || NO_MATRIX.test(name)) return 'vector';
  const sizes = sizesOf(parts, mlxGroup);
  if (!sizes) return 'matrix of an unknown packing';
  const { stack, ...matrix } = sizes;
  if (CONVOLUTION.test(name) || stack.length > 1 || (stack.length === 1 && matrix.k <= MOST_TAPS)) return 'convolution';
  if (matrix.k === 1 || (stack.length === 1 && matrix.n === 1)) return 'vector';
  return { name, ...matrix, stacked: stack[0] ?? 1, parts };
}

function some(names: readonly string[]): string {
  return `${quote(names[0])}${names.length > 1 ? ` and ${names.length - 1} more` : ''}`;
}

/** `mlxGroup` is the size of MLX's groups, which no header has. */
export function modelOf(file: string, tensors: readonly ModelTensor[], mlxGroup?: number): Model {
  const model: Model = { file, weights: [], others: new Map(), notes: [] };
  const owners = new Map<string | undefined, ModelTensor[]>();
  const groups = new Map(tensors.map((tensor) => [tensor, [tensor]]));
  for (const [{ name }, parts] of groups) if (OWN.test(name)) owners.set(OWN.exec(name)?.[1], parts);
  for (const tensor of tensors) {
    const stem = COMPANION.exec(tensor.name)?.[1];
    if (stem === undefined) continue;
    // The scale of the activations is no part of the weight.
    if (!tensor.name.startsWith('.input_', stem.length)) owners.get(stem)?.push(tensor);
    groups.delete(tensor);
    model.others.set(tensor.name, 'companion of a quantized weight');
  }
  // With no head of its own, a model multiplies by its table of tokens.
  const isTied = !partNamed(tensors, OUTPUT_HEAD);
  for (const [{ name }, parts] of groups) {
    const weight = weightOf(parts, mlxGroup);
    if (typeof weight === 'string') model.others.set(name, weight);
    else model.weights.push({ ...weight, isLookup: TOKEN_TABLE.test(name) ? !isTied : LOOKUP.test(name) });
  }
  const mlx = model.weights.find(({ type, parts }) => type === 'mlx' && partNamed(parts, /biases$/));
  if (mlx && mlxGroup === undefined)
    model.notes.push(
      `no config.json beside it gives MLX's group size, so ${quote(mlx.name)} is taken to have k = ${mlx.k}`,
    );
  return model;
}

/** Those that only a product reads come first: a table of tokens is many times their size. */
export const inOrderOfChoice = (weights: readonly Weight[]): Weight[] =>
  weights.toSorted(
    (left, right) =>
      Number(left.isLookup || TOKEN_TABLE.test(left.name) || OUTPUT_HEAD.test(left.name)) -
      Number(right.isLookup || TOKEN_TABLE.test(right.name) || OUTPUT_HEAD.test(right.name)),
  );

/** The distinct products, each named for its first weight, and notes on all that was left out. */
export function productsOf(model: Model, rows: readonly number[]): { shapes: NamedShape[]; notes: string[] } {
  const multiplied = model.weights.filter(({ isLookup }) => !isLookup);
  const distinct = groupBy(multiplied, ({ n, k }) => `${n}x${k}`);
  const shapes = distinct.flatMap(([{ name, n, k }]) => rows.map((m) => ({ name, m, n, k })));
  const lookups = model.weights.flatMap(({ name, isLookup }) => (isLookup ? [[name, 'embedding']] : []));
  const leftOut = groupBy([...lookups, ...model.others], ([, kind]) => kind).map(
    (group) =>
      `left out as ${/^[aeiou]/.test(group[0][1]) ? 'an' : 'a'} ${group[0][1]}: ${some(group.map(([name]) => name))}`,
  );
  const stacks = multiplied.flatMap(({ name, stacked }) => (stacked > 1 ? [name] : []));
  const notes = [
    `${counted(multiplied.length, 'weight')} in ${counted(distinct.length, 'size')}, at m = ${rows.join(' and ')}`,
    ...(stacks.length > 0 ? [`a stack of matrices counts as one of them: ${some(stacks)}`] : []),
    ...leftOut,
  ];
  return { shapes, notes };
}
