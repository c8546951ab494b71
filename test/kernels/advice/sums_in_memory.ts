// A tile of 4×4 cells, whose sums lie in C.

export function matmul(m: i32, n: i32, k: i32, a: usize, b: usize, c: usize): void {
  for (let col = 0; col < n; col += 4) {
    for (let row = 0; row < m; row += 4) {
      for (let r = row; r < row + 4; r++) v128.store(c + (r * n + col) * 4, f32x4.splat(0));
      for (let p = 0; p < k; p++) {
        const right = v128.load(b + (p * n + col) * 4);
        for (let r = row; r < row + 4; r++) {
          const out = c + (r * n + col) * 4;
          v128.store(out, f32x4.add(v128.load(out), f32x4.mul(v128.load32_splat(a + (r * k + p) * 4), right)));
        }
      }
    }
  }
}
