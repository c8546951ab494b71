// Right: adds one outer product after another to C in place, walking every axis down from its end.
export function gemm(m: i32, n: i32, k: i32, a: usize, lda: i32, b: usize, ldb: i32, c: usize, ldc: i32): void {
  const width = <usize>n * 4;
  for (let p = k - 1; p >= 0; p--) {
    const endB = b + <usize>p * <usize>ldb * 4 + width;
    for (let i = m - 1; i >= 0; i--) {
      const factor = load<f32>(a + (<usize>i * <usize>lda + <usize>p) * 4);
      const endC = c + <usize>i * <usize>ldc * 4 + width;
      let back = 0;
      while (back - 16 >= -4 * n) {
        back -= 16;
        const products = f32x4.mul(f32x4.splat(factor), v128.load(endB + <usize>back));
        v128.store(endC + <usize>back, f32x4.add(v128.load(endC + <usize>back), products));
      }
      while (back > -4 * n) {
        back -= 4;
        store<f32>(endC + <usize>back, load<f32>(endC + <usize>back) + factor * load<f32>(endB + <usize>back));
      }
    }
  }
}
