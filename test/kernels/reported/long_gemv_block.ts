// Wrong: an f64 gemv takes 2^23 rows at a time, and adds every block to the start of the result.
// Follows OpenBLAS 340, which gives the threshold but not the cause.
const BLOCK = 1 << 23;

export function gemv(m: i32, k: i32, a: usize, lda: i32, x: usize, y: usize): void {
  for (let first = 0; first < m; first += BLOCK) {
    const bytes = (<usize>min(BLOCK, m - first)) << 3;
    const target = y;
    for (let p = 0; p < k; p++) {
      const column = a + ((<usize>p * <usize>lda + <usize>first) << 3);
      const factor = load<f64>(x + ((<usize>p) << 3));
      for (let at: usize = 0; at < bytes; at += 8) {
        store<f64>(target + at, load<f64>(target + at) + load<f64>(column + at) * factor);
      }
    }
  }
}
