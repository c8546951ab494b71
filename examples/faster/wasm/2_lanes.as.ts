// Step 2: four neighbouring cells in the lanes of one vector.

export function matmul(m: i32, n: i32, k: i32, a: usize, b: usize, c: usize): void {
  for (let row = 0; row < m; row++) {
    for (let col = 0; col < n; col += 4) {
      let sums = f32x4.splat(0);
      for (let p = 0; p < k; p++) {
        sums = f32x4.add(sums, f32x4.mul(v128.load32_splat(a + (row * k + p) * 4), v128.load(b + (p * n + col) * 4)));
      }
      v128.store(c + (row * n + col) * 4, sums);
    }
  }
}
