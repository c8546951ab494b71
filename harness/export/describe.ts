// An export's manifest, and from that what its module must know. Both come from one reading, so they cannot disagree.

import { UsageError } from '../../src/errors.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { MATRIX_TYPES } from '../../src/kernel/ops/program.js';
import { OPS, operandsOf } from '../../src/kernel/ops/table.js';
import { shiftRangeOf, vectorTypeOf } from '../../src/kernel/ops/validate.js';
import type { DirectSpec } from '../../src/manifest/direct/kernel.js';
import type { ManifestDocument } from '../../src/manifest/document.js';
import { describeHost } from '../../src/manifest/host.js';
import { infoOf } from '../../src/manifest/read.js';
import type { DirectManifest } from '../../src/manifest/schema.js';
import { validateManifest } from '../../src/manifest/validate.js';
import { storageArrayOf } from '../../src/tensor/codec.js';
import { type ElementType, INTEGER_RANGES, isInteger } from '../../src/tensor/element-type.js';
import { formulaOfOps } from '../subjects/fused/formula.js';
import { parseEpilogue, type Step } from './epilogue.js';
import type { ExportedOperand, ExportSpec } from './runtime/spec.js';

export interface ExportChoices {
  name: string;
  epilogue?: readonly string[];
  /** The type of C, if not the kernel's own. */
  output?: string;
}

function outputTypeOf({ types }: KernelInfo, output: string = types.c): ElementType {
  const allowed = MATRIX_TYPES[types.acc] ?? [];
  const type = allowed.find((one) => one === output);
  if (type) return type;
  throw new UsageError(`--output: ${types.acc} sums are stored as ${allowed.join(', ')}, and not as "${output}".`);
}

/** An m×n operand has C's type, so that C can be added to in place. */
function matrixTypes(steps: readonly Step[], c: ElementType): Record<string, ElementType> {
  const matrices = steps.filter(({ op }) => Object.values(OPS[op].operands).includes('matrix'));
  const names = matrices.map(({ operand }) => [operand].flat()[0]).filter((name) => typeof name === 'string');
  return Object.fromEntries(names.map((name) => [name, c]));
}

function manifestOf(kernel: KernelInfo, { name, epilogue = [], output }: ExportChoices) {
  const { a, b, acc } = kernel.types;
  const steps = parseEpilogue(epilogue, acc);
  const c = outputTypeOf(kernel, output);
  const activates = steps.some(({ op }) => OPS[op].kind === 'activation');
  return {
    name,
    abi: 'host',
    source: `${name}.js`,
    entry: 'matmul',
    tile: kernel.tile,
    types: { ...matrixTypes(steps, c), a, b, acc, c },
    shape: { k: { min: 0 } },
    epilogue: steps,
    contract: {
      ...(kernel.precision && { precision: kernel.precision }),
      ...(activates && { activationError: formulaOfOps(kernel, 'store').activationError }),
    },
  };
}

/** The range of each scalar that must be a whole number. Those that are fixed are checked now. */
function wholeRanges({ epilogue, types }: DirectSpec): Map<string, readonly [number, number]> {
  const ranges = new Map<string, readonly [number, number]>();
  for (const step of epilogue) {
    for (const { field, role, value } of operandsOf(step)) {
      if (role !== 'scalar' || !isInteger(vectorTypeOf(step.op, types.acc))) continue;
      const [least, greatest] = field === 'shift' ? shiftRangeOf(step.op) : INTEGER_RANGES.i32;
      if (typeof value === 'string') {
        const [low, high] = ranges.get(value) ?? [least, greatest];
        ranges.set(value, [Math.max(low, least), Math.min(high, greatest)]);
      } else if (value < least || value > greatest) {
        throw new UsageError(`--epilogue: ${step.op} takes a number from ${least} to ${greatest}, and not ${value}.`);
      }
    }
  }
  return ranges;
}

/** `kernel` goes into the module as it is. */
export function describeExport<Kernel extends KernelInfo>(kernel: Kernel, choices: ExportChoices) {
  const manifest = manifestOf(kernel, choices);
  const document: ManifestDocument = {
    file: `${choices.name}.kernel.json`,
    value: manifest,
    error([key, index], message) {
      const step = key === 'epilogue' && choices.epilogue?.[Number(index)];
      return new UsageError(step ? `--epilogue ${step}: ${message}` : `${kernel.name} cannot be exported: ${message}`);
    },
  };
  const valid = validateManifest(document) as DirectManifest;
  const host = describeHost(document, valid, infoOf(document, valid, 'wgsl'));
  const ranges = wholeRanges(host);
  const operands = Object.entries(host.operands).map(([name, operand]): [string, ExportedOperand] => {
    // To a manifest, most block types are formats that decode to f32.
    const type = name === 'b' ? kernel.types.b : operand.type;
    return [name, { role: operand.role, type, array: storageArrayOf(type).name, whole: ranges.get(name) }];
  });
  const spec: ExportSpec<Kernel> = {
    name: choices.name,
    kernel,
    operands: Object.fromEntries(operands),
    epilogue: host.epilogue,
  };
  return { manifest, spec };
}
