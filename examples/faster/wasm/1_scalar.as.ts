// Step 1: one cell at a time.

export function matmul(m: i32, n: i32, k: i32, a: usize, b: usize, c: usize): void {
  for (let row = 0; row < m; row++) {
    for (let col = 0; col < n; col++) {
      let sum: f32 = 0;
      for (let p = 0; p < k; p++) {
        sum += load<f32>(a + (row * k + p) * 4) * load<f32>(b + (p * n + col) * 4);
      }
      store<f32>(c + (row * n + col) * 4, sum);
    }
  }
}
