// Fused wasm kernels with every load and store checked, and under each behaviour of relaxed SIMD.

import type { WasmBackend } from '../../../src/backend.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { readWasm } from '../../../src/wasm/binary/module.js';
import type { FusedWasmKernel } from '../../../src/wasm/kernel.js';
import { cover, type Level, levels, merge, pairs, product } from '../../cases/levels.js';
import { edgeSizes } from '../../cases/sizes.js';
import type { CaseSpace } from '../../cases/space.js';
import { choiceOf } from '../../model/case.js';
import { sanitizeWasmBackend } from '../../sanitize/wasm/backend.js';
import { describeRelaxed, relaxedBehaviours } from '../../sanitize/wasm/relaxed.js';
import type { Instrumentation } from './instrumentation.js';
import { conversions, generalOps, integerOps } from './op-lists.js';
import { boundariesOf, layoutFactors, pastFirstBlock } from './suites.js';
import { recorderOf } from './wasm-recording.js';

/** Just enough work to be shared among threads. */
const THREADED = { m: 67, n: 123, k: 1024, threads: 3 };

function memorySuite({ kernel, sizer, layouts, quick, random }: CaseSpace, behaviours: readonly string[]): Level[] {
  const { mr, nr, kr } = kernel.tile;
  const sizes = [
    levels('m', edgeSizes(mr)),
    levels('n', edgeSizes(nr)),
    sizer.factor('k', [0, 1, 2, 3, kr, 2 * kr + 1, 4 * kr + 3]),
  ];
  const corner = [{ m: mr + 1, n: nr + 1 }];
  const alone = [...generalOps(kernel), ...integerOps(kernel)].map((op) => `matmul+${op}+store`);
  const epilogues = [...layoutFactors(kernel, 'd', 'v'), levels('ops', [...alone, ...conversions(kernel)])];
  // An operand is read where it lies only if k is whole turns, which one step past a block never is.
  const wholeTurns = sizer.factor(
    'k',
    boundariesOf(kernel).k.map((depth) => depth + kr),
  );
  const inPlace = pairs([corner, wholeTurns, ...layoutFactors(kernel, 'a', 'b')], random);
  const checked = [
    ...(quick ? [] : inPlace),
    // Whole tiles fill the partial sums' scratch, so a tile too many lands outside it.
    merge({ m: mr, n: nr }, ...sizer.factor('k', pastFirstBlock(kernel))),
    ...(quick ? cover : pairs)([...sizes, ...layouts], random),
    ...cover([corner, sizer.factor('k', [1, ...pastFirstBlock(kernel)]), ...layouts], random),
    ...(quick ? [] : [...cover([...sizes, ...layouts, ...epilogues], random), THREADED]),
  ];
  const relaxed = levels('relaxed', behaviours).flatMap((behaviour) =>
    cover([...sizes, [behaviour], levels('data', ['exact', 'fractional', 'large', 'wide'])], random),
  );
  return [...product(checked, [{ run: 'checked' }]), ...relaxed];
}

export function wasmInstrumentation(kernel: KernelInfo, plain: WasmBackend): Instrumentation {
  const { module: bytes, sourceMap } = kernel as FusedWasmKernel;
  const module = readWasm(bytes);
  const behaviours = relaxedBehaviours(module).map(({ name }) => name);
  const backend = sanitizeWasmBackend(plain, (launched) => (launched === bytes ? sourceMap : undefined));
  const recording = recorderOf(kernel as FusedWasmKernel, plain);
  return {
    traits: ['run', 'relaxed', 'threads'],
    suite: (space) => memorySuite(space, behaviours),
    trialOf({ testCase, trace }, prepare) {
      const memory = choiceOf(testCase, 'run', ['plain', 'checked']) === 'checked';
      const behaviour = choiceOf(testCase, 'relaxed', ['native', ...behaviours]);
      const relaxed = behaviour === 'native' ? undefined : behaviour;
      const threads = Number(choiceOf(testCase, 'threads', ['1', '3']));
      if (!memory && !relaxed && threads === 1) return prepare({ backend: recording(trace) });
      backend.checks = { memory, relaxed, threads };
      backend.takeFaults();
      return prepare({
        backend,
        declare: (buffer, regions) => backend.declare(buffer, regions),
        findings: () => ({ faults: backend.takeFaults(), notChecked: backend.notChecked }),
        blame: relaxed ? { kind: 'portability', message: describeRelaxed(module, relaxed) } : undefined,
      });
    },
    slowdown: ({ traits }) => (traits.run || traits.relaxed ? 100 : 1),
  };
}
