// Wrong: with beta = 0 a full tile ignores the old C, but a partial tile multiplies it by zero and so keeps a NaN.
// Follows rten 81.
const MR = 8;
const NR = 4;

function at(base: usize, index: i32): f32 {
  return load<f32>(base + ((<usize>index) << 2));
}

export function gemm(m: i32, n: i32, k: i32, alpha: f32, a: usize, b: usize, beta: f32, c: usize, ldc: i32): void {
  for (let row = 0; row < m; row += MR) {
    for (let col = 0; col < n; col += NR) {
      const full = row + MR <= m && col + NR <= n;
      const overwrite = full && beta == 0;
      for (let i = row; i < min(m, row + MR); i++) {
        for (let j = col; j < min(n, col + NR); j++) {
          let sum: f32 = 0;
          for (let p = 0; p < k; p++) sum += at(a, i * k + p) * at(b, p * n + j);
          const cell = c + ((<usize>(i * ldc + j)) << 2);
          store<f32>(cell, overwrite ? alpha * sum : alpha * sum + beta * load<f32>(cell));
        }
      }
    }
  }
}
