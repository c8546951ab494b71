// The numbers in a kernel's own code and manifest that may be sizes at which it changes its path.

import type { KernelInfo } from '../../../src/kernel/info.js';
import { AXES } from '../../../src/kernel/sizes.js';
import type { DirectWasmKernel } from '../../../src/manifest/direct/kernel.js';
import { passesOf } from '../../../src/manifest/direct/passes.js';
import type { Kernel } from '../../../src/manifest/kernel.js';
import { UnknownInstructionError } from '../../../src/wasm/binary/instructions.js';
import { exportedFunction, readWasm } from '../../../src/wasm/binary/module.js';
import { ascending } from '../sizes.js';
import { constantsInText, limitsInText, overflowInText } from './text.js';
import { constantsInWasm, type SizeLimit, type WasmConstants } from './wasm.js';

/** No case is this large in any sense, and past it most numbers are masks. */
const GREATEST = 2 ** 29;
const MOST_OTHERS = 32;

function ofModule({ module: bytes, entry, args }: DirectWasmKernel): WasmConstants | undefined {
  const module = readWasm(bytes);
  const func = exportedFunction(module, entry);
  try {
    return (
      func &&
      constantsInWasm(
        module,
        func,
        args.map((arg) => AXES.find((axis) => axis === arg)),
      )
    );
  } catch (error) {
    // The sanitizer reports such a module as not checked.
    if (error instanceof UnknownInstructionError) return undefined;
    throw error;
  }
}

/** The text of a fused kernel's own k loop, or of a direct kernel's source and of the values in its manifest. */
function textOf(kernel: Kernel): string {
  if (kernel.abi === 'fused')
    return (kernel.origin && (kernel.backend === 'wasm' ? kernel.loopSource : kernel.written?.text)) ?? '';
  if (kernel.abi === 'host') return kernel.text;
  const named = Object.entries(kernel.defines).map(([name, value]) => `const ${name} = ${value};`);
  const call =
    kernel.backend === 'wasm'
      ? [kernel.args]
      : [kernel.dispatch, kernel.constants, kernel.bindings, kernel.invocations];
  return [...named, JSON.stringify([kernel.scratch, call]), kernel.template?.text].join('\n');
}

export interface Mined {
  /** Ascending. */
  constants: number[];
  limits: SizeLimit[];
  overflowsAt?: number;
}

export function mine(info: KernelInfo): Mined {
  const kernel = info as Kernel;
  const each = (kernel.abi === 'direct' ? passesOf(kernel) : [kernel]).map(mineOne);
  const overflows = each.flatMap(({ overflowsAt }) => overflowsAt ?? []);
  return {
    limits: each.flatMap(({ limits }) => limits),
    constants: ascending(each.flatMap(({ constants }) => constants)),
    overflowsAt: ascending(overflows).at(0),
  };
}

function mineOne(kernel: Kernel): Mined {
  // A function under test has the keys of a wasm kernel, but no module.
  const inModule = kernel.abi === 'direct' && kernel.backend === 'wasm' && kernel.module ? ofModule(kernel) : undefined;
  const isSize = (value: number) => Number.isInteger(value) && value >= 2 && value <= GREATEST;
  // A compiled module has hundreds of offsets. Of those that decide nothing, only the roundest may be block sizes.
  const round = ascending(inModule?.others.filter((value) => isSize(value) && value % 8 === 0) ?? [])
    .sort((left, right) => left / (left & -left) - right / (right & -right))
    .slice(0, MOST_OTHERS);
  const all = [...constantsInText(textOf(kernel)), ...(inModule?.deciding ?? []), ...round];
  const shader = kernel.abi === 'direct' && kernel.backend === 'wgsl' ? kernel.template?.text : undefined;
  return {
    constants: ascending(all.filter(isSize)),
    limits: (inModule?.limits ?? limitsInText(shader ?? (kernel.abi === 'host' ? kernel.text : ''))).filter(
      ({ size }) => isSize(size),
    ),
    overflowsAt: shader ? overflowInText(shader) : inModule?.overflowsAt,
  };
}
