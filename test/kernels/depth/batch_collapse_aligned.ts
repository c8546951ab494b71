// WRONG: batch_collapse under "align": 64. It is still wrong at 1×1×16, batch 2.
function block(m: i32, n: i32, k: i32, a: usize, lda: i32, b: usize, ldb: i32, c: usize, ldc: i32): void {
  for (let i = 0; i < m; i++) {
    let j = 0;
    for (; j + 4 <= n; j += 4) {
      let s = f32x4.splat(0);
      for (let p = 0; p < k; p++) s = f32x4.add(s, f32x4.mul(v128.load32_splat(a + (i * lda + p) * 4), v128.load(b + (p * ldb + j) * 4)));
      v128.store(c + (i * ldc + j) * 4, s);
    }
    for (; j < n; j++) {
      let s: f32 = 0;
      for (let p = 0; p < k; p++) s += load<f32>(a + (i * lda + p) * 4) * load<f32>(b + (p * ldb + j) * 4);
      store<f32>(c + (i * ldc + j) * 4, s);
    }
  }
}
export function gemm(m: i32, n: i32, k: i32, a: usize, lda: i32, b: usize, ldb: i32, c: usize, ldc: i32, batch: i32, sa: i32, sc: i32): void {
  if (sa == m * lda && lda == k && (m & 3) != 0) { block(batch * m, n, k, a, lda, b, ldb, c, ldc); return; }
  for (let z = 0; z < batch; z++) block(m, n, k, a + z * sa * 4, lda, b, ldb, c + z * sc * 4, ldc);
}
