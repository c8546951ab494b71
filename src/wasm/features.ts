// What this engine's WebAssembly can do.

// (module (func (param v128) (result v128) (i32x4.relaxed_trunc_f32x4_s (local.get 0))))
const RELAXED_SIMD_PROBE = Uint8Array.from([
  0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 1, 123, 1, 123, 3, 2, 1, 0, 10, 9, 1, 7, 0, 32, 0, 253, 129, 2, 11,
]);

export const hasRelaxedSimd = (): boolean => WebAssembly.validate(RELAXED_SIMD_PROBE);

/** The machines whose ways of running relaxed instructions the harness can imitate. */
export const RELAXED_MACHINES = [
  'x86-sse',
  'x86-avx2',
  'x86-vnni',
  'arm',
  'arm-dot',
  'deterministic',
  'other-1',
  'other-2',
] as const;
