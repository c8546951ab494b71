// Opens a model's file and its shards. Only headers are read, and then the tensors that kernels will run on.

import { closeSync, existsSync, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { KernelError, UnavailableError, UsageError } from '../../src/errors.js';
import { range } from '../../src/integers.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { admits, nearestSize } from '../../src/kernel/sizes.js';
import { causeOf, fileReads, readLimited } from '../../src/node/read-file.js';
import { decodeText } from '../../src/text/decode-text.js';
import type { KernelEntry } from '../check/check-kernel.js';
import { counted } from '../counted.js';
import { BYTES } from '../files/fields/arrays.js';
import { chooseWeight, type Fit, weightNamed } from '../files/models/fit.js';
import { readGguf } from '../files/models/gguf.js';
import { type ByteSource, damaged, type ModelTensor, quote } from '../files/models/header.js';
import { readSafetensors } from '../files/models/safetensors.js';
import { type Model, modelOf } from '../files/models/weights.js';
import type { NpyArray } from '../files/npy.js';
import { type DataSet, kernelKey } from '../files/npz.js';

export interface ModelOptions {
  /** The m of each product. */
  rows?: number[];
  tensor?: string;
}

/** One token, and a prompt. The reference for a real weight takes as long as its rows are many, so that has fewer. */
export const DEFAULT_ROWS = { shapes: [1, 128], data: [1, 8] };

const SHARD = /(\d{5})(-of-(\d{5})\.\w+)$/;
const MAX_SHARDS = 4096;
const MAX_WEIGHT_ELEMENTS = 2 ** 28;
const MAX_CONFIG_BYTES = 16 << 20;
const LFS_POINTER = 'version https://git-lfs';

/** An index of shards counts, so that it gets a helpful error. */
export const isModelFile = (path?: string): path is string =>
  /\.(?:gguf|safetensors(?:\.index\.json)?)$/i.test(path ?? '');

function withSource<T>(file: string, work: (source: ByteSource) => T): T {
  fileReads.publish(file);
  let descriptor: number;
  try {
    // Opening a pipe would wait for its writer.
    if (!statSync(file).isFile()) throw new Error('a model must be a plain file');
    descriptor = openSync(file, 'r');
  } catch (error) {
    throw new UsageError(`Cannot read ${file}: ${causeOf(error)}.`);
  }
  const source: ByteSource = {
    file,
    size: fstatSync(descriptor).size,
    read(offset, length) {
      const bytes = new Uint8Array(length);
      for (let done = 0; done < length; ) {
        const count = readSync(descriptor, bytes, done, Math.min(length - done, 2 ** 30), offset + done);
        if (count === 0) throw damaged(source, `it ends at byte ${offset + done}`);
        done += count;
      }
      return bytes;
    },
  };
  try {
    return work(source);
  } finally {
    closeSync(descriptor);
  }
}

function tensorsIn(file: string): ModelTensor[] {
  return withSource(file, (source) => {
    if (new TextDecoder().decode(source.read(0, Math.min(source.size, LFS_POINTER.length))) === LFS_POINTER)
      throw new UsageError(`${file} is a Git LFS pointer, not the model. Fetch the model with git lfs pull.`);
    return (/\.gguf$/i.test(file) ? readGguf : readSafetensors)(source);
  });
}

/** The file itself, or all that are named as its fellow shards. */
function shardsOf(path: string): string[] {
  const [index, , count] = SHARD.exec(path)?.slice(1).map(Number) ?? [];
  if (!(index >= 1 && index <= count && count <= MAX_SHARDS)) return [path];
  return range(count).map((at) => path.replace(SHARD, (_, __, rest) => String(at + 1).padStart(5, '0') + rest));
}

function mlxGroupBeside(path: string): number | undefined {
  try {
    const text = decodeText(readLimited(join(dirname(path), 'config.json'), MAX_CONFIG_BYTES));
    const size: unknown = JSON.parse(text).quantization.group_size;
    return typeof size === 'number' && Number.isInteger(size) ? size : undefined;
  } catch {
    // The model's note says what is assumed in its place.
    return undefined;
  }
}

export function openModel(path: string): Model {
  if (/\.json$/i.test(path))
    throw new UsageError(
      `${path} only lists the shards. Name one of the .safetensors files, and all of them are read.`,
    );
  const shards = shardsOf(path);
  const present = shards.filter((shard) => shard === path || existsSync(shard));
  const tensors = present.flatMap(tensorsIn);
  const names = new Set<string>();
  for (const { name, file } of tensors) {
    if (names.has(name)) throw new UsageError(`${file} has a second tensor named ${quote(name)}.`);
    names.add(name);
  }
  const model = modelOf(path, tensors, tensors.some(({ type }) => type === 'u32') ? mlxGroupBeside(path) : undefined);
  const missing = shards.find((shard) => !present.includes(shard));
  const lack = missing ? `; ${basename(missing)} is missing` : '';
  if (shards.length > 1) model.notes.unshift(`read ${present.length} of its ${shards.length} shards${lack}`);
  if (model.weights.length === 0)
    throw new UsageError(`${path} has no weight matrix among its ${counted(tensors.length, 'tensor')}${lack}.`);
  return model;
}

function remarksOn({ weight, parts }: Fit, kernel: KernelInfo, wasNamed: boolean): string[] {
  const { name, type, n, k, stacked } = weight;
  const chosen = wasNamed ? '' : ', the first weight that the kernel takes; --tensor chooses another';
  const unused = weight.parts.filter((part) => !Object.values(parts).some((used) => used.name === part.name));
  const filled = Object.entries(parts).map(([target, part]) => `${target} from ${quote(part.name)}`);
  return [
    `B is ${quote(name)} (${type}, n = ${n}, k = ${k})${chosen}`,
    stacked > 1 && `it stacks ${stacked} matrices, and the first of them ran`,
    (filled.length > 1 || kernel.formats?.b === 'fields') && `matched by size: ${filled.join(', ')}`,
    unused.length > 0 && `the kernel has no place for ${unused.map((part) => quote(part.name)).join(', ')}`,
  ].filter((remark) => typeof remark === 'string');
}

function dataOf(
  model: Model,
  kernel: KernelInfo,
  fit: Fit,
  options: ModelOptions,
  read: (part: ModelTensor) => NpyArray,
): DataSet {
  const { name, type, n, k } = fit.weight;
  const { rules, varied } = fit.setting;
  if (n * k > MAX_WEIGHT_ELEMENTS) {
    const fix = 'Choose a smaller one with --tensor';
    throw new UsageError(`${quote(name)} has ${n * k} values, and the limit is ${MAX_WEIGHT_ELEMENTS}. ${fix}.`);
  }
  const wanted = [...new Set(options.rows ?? DEFAULT_ROWS.data.map((m) => nearestSize(rules.m, m)))];
  const refused = wanted.filter((m) => !admits(rules.m, m));
  const notes = [...model.notes, ...remarksOn(fit, kernel, options.tensor !== undefined)];
  if (refused.length > 0) notes.push(`the kernel does not take m = ${refused.join(' or ')}`);
  const rows = wanted.filter((m) => !refused.includes(m));
  const arrays = Object.fromEntries(Object.entries(fit.parts).map(([target, part]) => [target + BYTES, read(part)]));
  return { file: model.file, arrays, weight: { name, type, n, k, rows, leastN: rules.n.min, varied, notes } };
}

/** A kernel that does not load is left to its check, which reports why. */
async function described({ info, load }: KernelEntry): Promise<KernelInfo | undefined> {
  try {
    return info.abi === 'fused' ? info : await load();
  } catch (error) {
    if (error instanceof KernelError || error instanceof UnavailableError) return undefined;
    throw error;
  }
}

/** Chooses a weight for each kernel. Only a shipped kernel that nobody named may be left without one. */
export async function readWeights(
  path: string,
  entries: readonly KernelEntry[],
  options: ModelOptions,
): Promise<DataSet> {
  const model = openModel(path);
  const named = options.tensor === undefined ? undefined : weightNamed(model, options.tensor);
  const held = new Map<string, NpyArray>();
  const read = ({ name, file, offset, bytes }: ModelTensor) => {
    const values = () => withSource(file, (source) => source.read(offset, bytes));
    const array = held.get(name) ?? { type: 'u8', lengths: [bytes], values: values() };
    held.set(name, array);
    return array;
  };
  const byKernel = new Map<string, DataSet | string>();
  for (const entry of entries) {
    const kernel = await described(entry);
    if (!kernel) continue;
    const fit = chooseWeight(model, kernel, options.rows ?? [], named);
    if (typeof fit === 'string' && !entry.optional) throw new UsageError(fit);
    byKernel.set(kernelKey(entry.info), typeof fit === 'string' ? fit : dataOf(model, kernel, fit, options, read));
  }
  const refusals = [...byKernel.values()].filter((own) => typeof own === 'string');
  if (refusals.length === entries.length) throw new UsageError(`No selected kernel takes the data. ${refusals[0]}`);
  return { file: path, arrays: Object.fromEntries(held), byKernel };
}
