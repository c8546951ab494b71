// Multiplies A by panels of four columns.
export function multiply(m: i32, n: i32, k: i32, a: usize, panels: usize, c: usize): void {
  for (let i = 0; i < m; i++) {
    for (let j = 0; j < n; j += 4) {
      let sums = f32x4.splat(0);
      for (let p = 0; p < k; p++) {
        const row = v128.load(panels + (j * k + p * 4) * 4);
        sums = f32x4.add(sums, f32x4.mul(v128.load32_splat(a + (i * k + p) * 4), row));
      }
      for (let lane = 0; lane < min(4, n - j); lane++) {
        store<f32>(c + (i * n + j + lane) * 4, f32x4.extract_lane(sums, 0));
        sums = f32x4.shuffle(sums, sums, 1, 2, 3, 0);
      }
    }
  }
}
