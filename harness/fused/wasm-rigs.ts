// Fused wasm kernels with every load and store checked, and under each behaviour of relaxed SIMD.

import type { WasmBackend } from '../../src/backend.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { readWasm } from '../../src/wasm/binary/module.js';
import type { FusedWasmKernel } from '../../src/wasm/kernel.js';
import { choiceOf } from '../cases/case.js';
import { edgeSizes } from '../cases/sizes.js';
import { sanitizeWasmBackend } from '../sanitize/wasm/backend.js';
import { describeRelaxed, relaxedBehaviours } from '../sanitize/wasm/relaxed.js';
import { conversions, generalOps, integerOps } from './op-lists.js';
import type { Rigs } from './rig.js';
import {
  ALIGNMENTS,
  cover,
  cross,
  depthLevels,
  layoutLevels,
  merge,
  pastDepthBlocks,
  sizeLevels,
  traitLevels,
} from './suites.js';

/** Just enough work to be shared among threads. */
const SHARED_SHAPE = { m: 67, n: 123, k: 1024 };

export function wasmRigs(kernel: KernelInfo, plain: WasmBackend): Rigs {
  const { module: bytes, sourceMap } = kernel as FusedWasmKernel;
  const module = readWasm(bytes);
  const behaviours = relaxedBehaviours(module).map(({ name }) => name);
  const backend = sanitizeWasmBackend(plain, {
    sourceMapOf: (launched) => (launched === bytes ? sourceMap : undefined),
    dirty: true,
  });
  return {
    traits: ['run', 'relaxed', 'threads'],
    suite({ quick, random }) {
      const { mr, nr, kr } = kernel.tile;
      const blocks = pastDepthBlocks(kernel).slice(0, 1);
      const sizes = [
        sizeLevels('m', edgeSizes(mr)),
        sizeLevels('n', edgeSizes(nr)),
        depthLevels(kernel, [0, 1, 2, 3, kr, 2 * kr + 1, 4 * kr + 3]),
      ];
      const layouts = [...(['a', 'b', 'c'] as const).map((key) => layoutLevels(kernel, key)), ALIGNMENTS];
      const epilogues = [
        ...[...generalOps(kernel), ...integerOps(kernel)].map((op) => `matmul+${op}+store`),
        ...conversions(kernel),
      ];
      // An operand is read where it lies only if k is whole turns, which one step past a block never is.
      const wholeTurns = depthLevels(kernel, pastDepthBlocks(kernel, kr));
      const inPlace = cross([[{ m: mr + 1, n: nr + 1 }], wholeTurns, ...layouts.slice(0, 2)], random);
      const checked = [
        ...(quick ? [] : inPlace),
        // Whole tiles fill the partial sums' scratch, so a tile too many lands outside it.
        merge({ m: mr, n: nr }, ...depthLevels(kernel, blocks)),
        ...(quick ? cover : cross)([...sizes, ...layouts], random),
        ...cover([[{ m: mr + 1, n: nr + 1 }], depthLevels(kernel, [1, ...blocks]), ...layouts], random),
        ...(quick
          ? []
          : cover(
              [
                ...sizes,
                ...layouts,
                layoutLevels(kernel, 'd'),
                layoutLevels(kernel, 'v'),
                traitLevels('ops', epilogues),
              ],
              random,
            )),
      ];
      const relaxed = traitLevels('relaxed', behaviours).flatMap((behaviour) =>
        cover([...sizes, [behaviour], traitLevels('data', ['exact', 'fractional', 'large', 'wide'])], random),
      );
      const threaded = quick ? [] : [{ ...SHARED_SHAPE, traits: { threads: '3' } }];
      return [...[...checked, ...threaded].map((level) => merge(level, { traits: { run: 'checked' } })), ...relaxed];
    },
    forCase(testCase) {
      const memory = choiceOf(testCase, 'run', ['plain', 'checked']) === 'checked';
      const behaviour = choiceOf(testCase, 'relaxed', ['native', ...behaviours]);
      const relaxed = behaviour === 'native' ? undefined : behaviour;
      const threads = Number(choiceOf(testCase, 'threads', ['1', '3']));
      if (!memory && !relaxed && threads === 1) return { backend: plain };
      backend.checks = { memory, relaxed, threads };
      backend.takeFaults();
      return {
        backend,
        declare: ({ tensor, region }) => backend.declare(tensor.buffer, [region]),
        findings: () => ({ faults: backend.takeFaults(), notChecked: backend.notChecked }),
        blame: relaxed ? { kind: 'portability', message: describeRelaxed(module, relaxed) } : undefined,
      };
    },
    slowdown: ({ traits }) => (traits.run || traits.relaxed ? 100 : 1),
  };
}
