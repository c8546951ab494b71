// Right: halves the longest axis until a piece is small. The second half of k adds to what the first has stored.
const LEAF = 6;

// The distances between rows, in bytes.
let rowA: usize = 0;
let rowB: usize = 0;
let rowC: usize = 0;

function piece(m: usize, n: usize, k: usize, a: usize, b: usize, c: usize, add: bool): void {
  const longest = max(m, max(n, k));
  const half = longest >> 1;
  if (longest <= <usize>LEAF) {
    for (let i: usize = 0; i < m; i++) {
      for (let j: usize = 0; j < n; j++) {
        const cell = c + i * rowC + j * 4;
        let sum: f32 = add ? load<f32>(cell) : 0;
        for (let p: usize = 0; p < k; p++) sum += load<f32>(a + i * rowA + p * 4) * load<f32>(b + p * rowB + j * 4);
        store<f32>(cell, sum);
      }
    }
  } else if (longest == m) {
    piece(half, n, k, a, b, c, add);
    piece(m - half, n, k, a + half * rowA, b, c + half * rowC, add);
  } else if (longest == n) {
    piece(m, half, k, a, b, c, add);
    piece(m, n - half, k, a, b + half * 4, c + half * 4, add);
  } else {
    piece(m, n, half, a, b, c, add);
    piece(m, n, k - half, a + half * 4, b + half * rowB, c, true);
  }
}

export function gemm(m: i32, n: i32, k: i32, a: usize, lda: i32, b: usize, ldb: i32, c: usize, ldc: i32): void {
  rowA = <usize>lda * 4;
  rowB = <usize>ldb * 4;
  rowC = <usize>ldc * 4;
  piece(<usize>m, <usize>n, <usize>k, a, b, c, false);
}
