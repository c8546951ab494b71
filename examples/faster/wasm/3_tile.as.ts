// Step 3: a tile of ROWS rows by VECTORS vectors, whose sums stay in registers. `tilecheck tune` chooses the two.
// The compiler drops the rows and vectors that are not used. A last tile overlaps the one before it.

const ROWS = {{ ROWS }}; // 1 to 6
const VECTORS = {{ VECTORS }}; // 1 to 4
const COLS = 4 * VECTORS;

@inline function madd(sum: v128, x: v128, y: v128): v128 {
  return f32x4.add(sum, f32x4.mul(x, y));
}

@inline function storeRow(at: usize, v0: v128, v1: v128, v2: v128, v3: v128): void {
  v128.store(at, v0);
  if (VECTORS > 1) v128.store(at, v1, 16);
  if (VECTORS > 2) v128.store(at, v2, 32);
  if (VECTORS > 3) v128.store(at, v3, 48);
}

function tile(k: i32, a: usize, aStride: usize, b: usize, c: usize, stride: usize): void {
  const zero = f32x4.splat(0);
  let s00 = zero, s01 = zero, s02 = zero, s03 = zero;
  let s10 = zero, s11 = zero, s12 = zero, s13 = zero;
  let s20 = zero, s21 = zero, s22 = zero, s23 = zero;
  let s30 = zero, s31 = zero, s32 = zero, s33 = zero;
  let s40 = zero, s41 = zero, s42 = zero, s43 = zero;
  let s50 = zero, s51 = zero, s52 = zero, s53 = zero;
  for (let p = 0; p < k; p++) {
    const b0 = v128.load(b);
    const b1 = VECTORS > 1 ? v128.load(b, 16) : zero;
    const b2 = VECTORS > 2 ? v128.load(b, 32) : zero;
    const b3 = VECTORS > 3 ? v128.load(b, 48) : zero;
    if (ROWS > 0) {
      const x = v128.load32_splat(a);
      s00 = madd(s00, x, b0);
      if (VECTORS > 1) s01 = madd(s01, x, b1);
      if (VECTORS > 2) s02 = madd(s02, x, b2);
      if (VECTORS > 3) s03 = madd(s03, x, b3);
    }
    if (ROWS > 1) {
      const x = v128.load32_splat(a + aStride);
      s10 = madd(s10, x, b0);
      if (VECTORS > 1) s11 = madd(s11, x, b1);
      if (VECTORS > 2) s12 = madd(s12, x, b2);
      if (VECTORS > 3) s13 = madd(s13, x, b3);
    }
    if (ROWS > 2) {
      const x = v128.load32_splat(a + 2 * aStride);
      s20 = madd(s20, x, b0);
      if (VECTORS > 1) s21 = madd(s21, x, b1);
      if (VECTORS > 2) s22 = madd(s22, x, b2);
      if (VECTORS > 3) s23 = madd(s23, x, b3);
    }
    if (ROWS > 3) {
      const x = v128.load32_splat(a + 3 * aStride);
      s30 = madd(s30, x, b0);
      if (VECTORS > 1) s31 = madd(s31, x, b1);
      if (VECTORS > 2) s32 = madd(s32, x, b2);
      if (VECTORS > 3) s33 = madd(s33, x, b3);
    }
    if (ROWS > 4) {
      const x = v128.load32_splat(a + 4 * aStride);
      s40 = madd(s40, x, b0);
      if (VECTORS > 1) s41 = madd(s41, x, b1);
      if (VECTORS > 2) s42 = madd(s42, x, b2);
      if (VECTORS > 3) s43 = madd(s43, x, b3);
    }
    if (ROWS > 5) {
      const x = v128.load32_splat(a + 5 * aStride);
      s50 = madd(s50, x, b0);
      if (VECTORS > 1) s51 = madd(s51, x, b1);
      if (VECTORS > 2) s52 = madd(s52, x, b2);
      if (VECTORS > 3) s53 = madd(s53, x, b3);
    }
    a += 4;
    b += stride;
  }
  if (ROWS > 0) storeRow(c, s00, s01, s02, s03);
  if (ROWS > 1) storeRow(c + stride, s10, s11, s12, s13);
  if (ROWS > 2) storeRow(c + 2 * stride, s20, s21, s22, s23);
  if (ROWS > 3) storeRow(c + 3 * stride, s30, s31, s32, s33);
  if (ROWS > 4) storeRow(c + 4 * stride, s40, s41, s42, s43);
  if (ROWS > 5) storeRow(c + 5 * stride, s50, s51, s52, s53);
}

export function matmul(m: i32, n: i32, k: i32, a: usize, b: usize, c: usize): void {
  for (let left = 0; left < n; left += COLS) {
    const col = min(left, n - COLS);
    for (let top = 0; top < m; top += ROWS) {
      const row = min(top, m - ROWS);
      tile(k, a + row * k * 4, k * 4, b + col * 4, c + (row * n + col) * 4, n * 4);
    }
  }
}
