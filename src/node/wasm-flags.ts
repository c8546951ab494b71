// V8's flags for WebAssembly. A child process gets them as arguments: newer V8s abort if one changes after start-up.

import { setFlagsFromString } from 'node:v8';

const IS_NODE_20 = process.versions.node.startsWith('20.');

/** Node 20 has relaxed SIMD behind a flag, which later versions reject. */
export const RELAXED_SIMD_FLAGS = IS_NODE_20 ? ['--experimental-wasm-relaxed-simd'] : [];

/**
 * Sends every function straight to the optimizing compiler: timings need one tier, and Node 20's baseline compiler
 * gets the relaxed dot product wrong.
 */
export const OPTIMIZING_TIER_FLAGS = ['--no-liftoff', '--no-wasm-dynamic-tiering'];

/**
 * A check runs much JavaScript that is only lukewarm, and optimizing it costs more than it saves. Later versions of V8
 * have a tier in between, and reject these flags.
 */
export const SHORT_RUN_FLAGS = IS_NODE_20
  ? ['--always-sparkplug', '--interrupt-budget=1000000', '--max-inlined-bytecode-size-cumulative=200']
  : [];

/** The AssemblyScript compiler's optimizer is a large module, which Node 20 takes longer to optimize than to run. */
export const COMPILER_FLAGS = IS_NODE_20 ? ['--no-wasm-tier-up', '--no-wasm-dynamic-tiering', ...SHORT_RUN_FLAGS] : [];

/** For the user's own process, whose arguments are not ours to choose. Node 20 still takes a flag this late. */
export function enableRelaxedSimd(): void {
  for (const flag of RELAXED_SIMD_FLAGS) setFlagsFromString(flag);
}

/** Also for the user's own process. Other modules there then compile more slowly, so it waits until a kernel needs it. */
export function correctRelaxedDot(): void {
  if (IS_NODE_20) for (const flag of OPTIMIZING_TIER_FLAGS) setFlagsFromString(flag);
}
