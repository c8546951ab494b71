// Copies B into panels of four columns, and pads the last with zeros.
export function pack(n: i32, k: i32, b: usize, ldb: i32, panels: usize): void {
  for (let j = 0; j < ((n + 3) & ~3); j++) {
    for (let p = 0; p < k; p++) {
      store<f32>(panels + (((j >> 2) * k + p) * 4 + (j & 3)) * 4, j < n ? load<f32>(b + (p * ldb + j) * 4) : 0);
    }
  }
}
