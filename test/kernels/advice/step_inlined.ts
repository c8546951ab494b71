// A tile of 4×4 cells, whose steps are made by a function that is inlined.

@inline function step(sum: v128, a: usize, row: i32, m: i32, p: i32, k: i32, b: usize, n: i32): v128 {
  const left = a + (min(row, m - 1) * k + p) * 4;
  for (let q = 0; q < 2; q++) sum = f32x4.add(sum, f32x4.mul(v128.load32_splat(left + q * 4), v128.load(b + q * n * 4)));
  return sum;
}

export function matmul(m: i32, n: i32, k: i32, a: usize, b: usize, c: usize): void {
  for (let col = 0; col < n; col += 4) {
    for (let row = 0; row < m; row += 4) {
      let s0 = f32x4.splat(0), s1 = s0, s2 = s0, s3 = s0;
      for (let p = 0; p < k; p += 2) {
        const right = b + (p * n + col) * 4;
        s0 = step(s0, a, row, m, p, k, right, n);
        s1 = step(s1, a, row + 1, m, p, k, right, n);
        s2 = step(s2, a, row + 2, m, p, k, right, n);
        s3 = step(s3, a, row + 3, m, p, k, right, n);
      }
      v128.store(c + (row * n + col) * 4, s0);
      if (row + 1 < m) v128.store(c + ((row + 1) * n + col) * 4, s1);
      if (row + 2 < m) v128.store(c + ((row + 2) * n + col) * 4, s2);
      if (row + 3 < m) v128.store(c + ((row + 3) * n + col) * 4, s3);
    }
  }
}
