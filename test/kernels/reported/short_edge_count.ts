// Wrong: the columns that remain are narrowed to 16 bits, which matters for a partial row tile when n is past 2^15
// and no multiple of 64. Follows mlx 3631.
const TILE = 64;
const PART = 32;

function at(base: usize, index: i32): f32 {
  return load<f32>(base + ((<usize>index) << 2));
}

function nibble(base: usize, index: i32): i32 {
  return ((<i32>load<u8>(base + <usize>(index >> 1))) >> ((index & 1) << 2)) & 15;
}

export function gemm(m: i32, n: i32, k: i32, a: usize, q: usize, scales: usize, biases: usize, c: usize): void {
  for (let row = 0; row < m; row += PART) {
    const rows = min(PART, m - row);
    for (let col = 0; col < n; col += PART) {
      const edge: i32 = n % TILE == 0 ? PART : min<i32>(PART, <i16>(n - col));
      const whole = rows == PART && col - (col % TILE) + TILE <= n;
      const cols = whole ? PART : edge;
      for (let i = row; i < row + rows; i++) {
        for (let j = col; j < col + cols; j++) {
          let sum: f32 = 0;
          for (let p = 0; p < k; p++) {
            const group = (j * k + p) >> 6;
            sum += at(a, i * k + p) * (<f32>nibble(q, j * k + p) * at(scales, group) + at(biases, group));
          }
          store<f32>(c + ((<usize>(i * n + j)) << 2), sum);
        }
      }
    }
  }
}
