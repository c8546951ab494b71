// The keys of a manifest. The descriptions are what an editor shows.

import { z } from 'zod';
import { OP_NAMES, ROUNDING_POLICIES } from '../kernel/ops/table.js';
import { ELEMENT_TYPES, type ElementType } from '../tensor/element-type.js';
import { RELAXED_MACHINES } from '../wasm/features.js';
import { FIELD_TYPE_PATTERN } from './fields/field-type.js';
import { FORMAT_NAMES } from './formats/index.js';

export const MAX_TILE = 4096;
const MAX_SIZE = 2 ** 31 - 1;
const MAX_FIELDS = 64;
const MAX_TABLE = 65536;
const MAX_PASSES = 16;
const MAX_SOURCES = 1024;
const MAX_TUNED = 256;

const name = z.string().regex(/^[A-Za-z_]\w*$/, 'a name holds letters, digits and _, and starts with no digit');
const names = z.union([name, z.array(name)]);
const count = z.int().min(1).max(MAX_TILE);
const size = z.int().min(0).max(MAX_SIZE);
const elementType = z.enum(Object.keys(ELEMENT_TYPES) as ElementType[]);
const types = z.record(name, elementType);
const value = z.union([z.number(), z.string()]).meta({ id: 'value', description: 'A number or an expression.' });
const constant = z.union([z.number(), z.string(), z.boolean()]);
const operand = z.union([z.number(), name]);
const operands = z.union([z.number(), name, z.array(operand)]);

export type Field = number | string | readonly Field[];
const field: z.ZodType<Field> = z
  .union([z.number(), z.string(), z.array(z.lazy(() => field))])
  .meta({ id: 'field', description: 'A number, an expression, an operand, or a list that fills a struct.' });

const limit = z.union([size, z.string()]);
const sizeRule = z
  .union([
    size,
    z.string(),
    z.strictObject({ min: limit, max: limit, multipleOf: z.union([size.min(1), z.string()]) }).partial(),
  ])
  .meta({ id: 'size', description: 'Exactly this number, or limits. The default is 1 and up.' });

const order = z.enum(['row-major', 'col-major', 'packed']);
const layout = z.union([
  order,
  z.strictObject({
    order,
    group: count.optional().describe('The k steps that lie together in each lane.'),
    shuffle: count.optional().describe("Each lane's groups are rotated within runs of this many."),
    prefix: names.optional().describe('The row or column operand whose values come before each panel.'),
    suffix: names.optional().describe('The row or column operand whose values come after each panel.'),
  }),
]);

const step = z.strictObject({
  op: z.enum(OP_NAMES.filter((op) => op !== 'matmul' && op !== 'store')),
  operand: operands.optional().describe('A name of your choice, or a number. An op with two operands takes a list.'),
  scale: operand.optional().describe("add-unicast: the factor of the operand, as BLAS's beta."),
  rows: operand.optional().describe('add-outer: the row operand.'),
  cols: operand.optional().describe('add-outer: the column operand.'),
  mult: operand.optional().describe('q-scale: the multiplier.'),
  shift: operand.optional().describe('q-scale and the shifts: the shift.'),
  policy: z.enum(ROUNDING_POLICIES).optional().describe('q-scale, shift-right and requantizing: how ties round.'),
});

const FIELD_TYPE_RULE = 'a field is f64, f32, f16, bf16, e4m3, e5m2, e2m1, e8m0, or uN or iN with N from 1 to 32';
const storedField = z.strictObject({
  type: z.string().regex(FIELD_TYPE_PATTERN, FIELD_TYPE_RULE).describe('A float type, e8m0, or uN or iN.'),
  over: z.record(name, value).describe('Its indices and their extents, outermost first; {} for one value.'),
  in: name.optional().describe('The buffer that holds it. The default is one of its own name.'),
  at: value.optional().describe('Its position in the buffer, in bits, from its indices. The default is dense.'),
  range: z.tuple([value, value]).optional().describe('Its least and greatest value.'),
  values: z.array(z.number()).min(1).max(MAX_TABLE).optional().describe('A constant table.'),
  is: z.string().optional().describe('How it is computed from other fields and from operands.'),
  byValue: z.boolean().optional().describe('The call passes this one value as a number, and not in a buffer.'),
});
const buffer = z.strictObject({
  bytes: value.optional().describe('Its length. The default is to end with its last field.'),
  fill: z
    .int()
    .min(0)
    .max(255)
    .optional()
    .describe('The byte for bits that no field covers, which are otherwise dirty.'),
});

const ranged = z.string().regex(/^[A-Za-z_]\w*(\.\w+)?$/, 'this is the name of an operand or a field, as "a" or "b.q"');
const quantized = z.strictObject({
  type: z.literal('i8'),
  block: z.union([size.min(1), z.literal('row')]).describe('The values along k that share a step.'),
});

const subgroupSize = z.literal([4, 8, 16, 32, 64, 128]);
const alignment = z.int().min(1).max(4096);
const overread = z.union([z.int().min(0).max(4096), z.literal('any')]);
const machine = z.enum(RELAXED_MACHINES);
const contract = z
  .strictObject({
    overread: overread.describe('wasm: bytes past an input or one of its rows that may be loaded. WGSL: "any".'),
    align: z
      .union([alignment, z.record(name, alignment)])
      .describe('Bytes to which addresses and passed strides are aligned: for all operands, or for each.'),
    range: z
      .record(ranged, z.tuple([z.number(), z.number()]))
      .describe('The least and greatest value of an operand or a field.'),
    nan: z.enum(['unspecified', 'propagate']).describe('wasm: whether a NaN in an operand must reach the result.'),
    repeatable: z.boolean().describe('The same inputs give the same bits.'),
    limits: z.record(name, z.int().min(0)).describe('WGSL: the WebGPU limits that it needs above the defaults.'),
    precision: z
      .record(name, z.union([elementType, quantized]))
      .describe('A narrower type to which an operand may be rounded first, or the blocks in which A may be quantized.'),
    races: z.enum(['none', 'same-value']).describe('WGSL: whether unordered writes of equal bits are allowed.'),
    activationError: z.number().min(0).max(0.5).describe('How far its activation may be off. The default is 2^-16.'),
    heap: value.describe('wasm: the bytes beyond its starting memory that its allocator may use.'),
    subgroups: z
      .tuple([subgroupSize, subgroupSize])
      .describe('WGSL: the least and greatest subgroup size that its host allows.'),
    relaxed: z.union([machine, z.array(machine).min(1)]).describe('wasm: the only machines for which it is meant.'),
  })
  .partial();

const fixedSize = z
  .union([count, z.string()])
  .meta({ id: 'fixedSize', description: 'A number, or an expression of defines.' });

const title = z.string().regex(/^\P{Cc}{1,200}$/u, 'a name is one line of at most 200 characters');
const common = {
  $schema: z.string().optional(),
  version: z.literal(1).optional().describe('The version of the manifest format.'),
  name: title.optional().describe("How reports name the kernel. The default is the manifest file's name."),
  source: z.string().min(1).describe('A .ts (AssemblyScript), .wasm, .wat or .wgsl file, relative to the manifest.'),
  entry: z.string().optional().describe('The exported function or entry point, if there are several.'),
  tile: z
    .strictObject({ mr: fixedSize, nr: fixedSize, kr: fixedSize.optional() })
    .describe('The rows and columns of one tile, and the k steps in one turn of the loop.'),
  types: types.optional().describe('Element types of a, b, acc and c (f32), and of other operands (that of acc).'),
  defines: z.record(name, value).optional().describe('Values for {{ }} placeholders, or macros for "preprocess".'),
  tune: z
    .record(name, z.array(value).min(1).max(MAX_TUNED))
    .optional()
    .describe('For each of some defines, the values that `tilecheck tune` may try.'),
};

const path = z.string().min(1);

const call = {
  source: common.source.optional(),
  entry: common.entry,
  extract: z.string().optional().describe('The string constant that holds the WGSL in a .js, .ts or .rs source.'),
  args: z.array(field).optional().describe('wasm: a value for each parameter. A list is a struct passed by address.'),
  bindings: z.record(z.string(), field).optional().describe('WGSL: an operand or a list for each resource variable.'),
  dispatch: z.array(value).min(1).max(3).optional().describe('WGSL: the workgroup counts.'),
  constants: z.record(z.string(), constant).optional().describe('WGSL: values of override declarations.'),
};

const scratch = z.union([
  z.number(),
  z.string(),
  z.strictObject({ bytes: value, zeroed: z.boolean().optional().describe('The caller clears it before each call.') }),
]);

export const directManifest = z.strictObject({
  ...common,
  ...call,
  tile: common.tile.optional(),
  builtFrom: z
    .union([path, z.array(path).max(MAX_SOURCES)])
    .optional()
    .describe('The files from which a .wasm was built, relative to the manifest.'),
  abi: z.literal('direct').optional().describe('An existing kernel with its own signature and one fixed epilogue.'),
  types: z
    .record(ranged, z.enum([...new Set([...Object.keys(ELEMENT_TYPES), ...FORMAT_NAMES])]))
    .optional()
    .describe(
      'Element types of a, b, acc and c (f32), and of other operands (that of acc). a and b may have a format, and its arrays types.',
    ),
  shape: z.strictObject({ m: sizeRule, n: sizeRule, k: sizeRule, batch: sizeRule }).partial().optional(),
  layout: z.record(name, layout).optional().describe('How each matrix lies in memory. The default is row-major.'),
  epilogue: z.array(step).max(64).optional().describe('The ops between the matmul and the store.'),
  passes: z
    .array(z.strictObject(call))
    .min(1)
    .max(MAX_PASSES)
    .optional()
    .describe('Calls that run in order on the same operands and scratch. Each inherits the keys that it leaves out.'),
  contract: contract.optional().describe('The liberties that the kernel takes.'),
  shared: z.array(name).optional().describe('Matrices with one copy for the whole batch.'),
  preprocess: z.literal('c').optional().describe('Apply #include, #define and #if.'),
  scratch: z.record(name, scratch).optional().describe('The bytes in each work buffer.'),
  fields: z
    .record(name, storedField)
    .refine((fields) => Object.keys(fields).length <= MAX_FIELDS, `there are at most ${MAX_FIELDS} fields`)
    .optional()
    .describe('The stored arrays of quantized operands.'),
  decode: z
    .strictObject({ a: z.string(), b: z.string() })
    .partial()
    .optional()
    .describe('The value of a at i and p, and of b at p and j, from the fields. h is the matrix of a batch.'),
  buffers: z.record(name, buffer).optional().describe('The length and the padding of buffers that hold fields.'),
  vary: z
    .record(name, z.array(z.int().min(-MAX_SIZE).max(MAX_SIZE)).min(1).max(64))
    .optional()
    .describe('Whole numbers that the cases vary, and that any value may use.'),
});

export const fusedManifest = z.strictObject({
  ...common,
  abi: z.literal('fused').describe('A k loop, to which tilecheck adds the ops, packing, blocking and borders.'),
  workgroup: z
    .tuple([fixedSize, fixedSize])
    .optional()
    .describe('WGSL: the rows and columns of invocations in a workgroup.'),
});

const {
  types: operandTypes,
  shape,
  layout: layouts,
  epilogue,
  shared,
  fields,
  decode,
  buffers,
  vary,
} = directManifest.shape;

export const hostManifest = z.strictObject({
  ...common,
  abi: z.literal('host').describe('A JavaScript function that drives WebGPU itself. It runs with your rights.'),
  source: path.describe('A JavaScript module, relative to the manifest.'),
  entry: z.string().optional().describe('The exported function. The default is the default export.'),
  tile: common.tile.optional(),
  types: operandTypes,
  shape,
  layout: layouts,
  epilogue,
  shared,
  fields,
  decode,
  buffers,
  vary,
  contract: directManifest.shape.contract,
});

export type FieldKeys = z.infer<typeof storedField>;

export type WrittenSizes = Partial<Pick<z.infer<typeof fusedManifest>, 'tile' | 'workgroup'>>;

/** With those sizes worked out. */
export type Sized<Written> = Omit<Written, keyof WrittenSizes> & {
  tile?: { mr: number; nr: number; kr?: number };
  workgroup?: number[];
};

export type WrittenManifest = Omit<Sized<z.infer<typeof directManifest>>, 'abi'> & { abi?: 'direct' | 'host' };

/** A format that `types` named. */
export interface NamedFormat {
  name: string;
  block?: { length: number; bytes: number };
  /** Of k. */
  multipleOf: number | string;
}

/** With each format that `types` named turned into fields. */
export interface DirectManifest extends Omit<WrittenManifest, 'types'> {
  /** If only the passes name theirs, that of the first. */
  source: string;
  types?: Record<string, ElementType>;
  formats?: Partial<Record<'a' | 'b', NamedFormat>>;
}

export type FusedManifest = Sized<z.infer<typeof fusedManifest>>;
export type Manifest = DirectManifest | FusedManifest;

/** What schema/kernel.schema.json holds. */
export function manifestJsonSchema(): object {
  const either = z.union([directManifest, fusedManifest, hostManifest]).meta({ title: 'tilecheck kernel manifest' });
  return { ...z.toJSONSchema(either, { target: 'draft-7' }), allowComments: true, allowTrailingCommas: true };
}
