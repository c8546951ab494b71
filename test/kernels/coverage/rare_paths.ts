// RIGHT: C = alpha·A·B + beta·C, with paths that only rare calls take, and two that no call takes.

let taken = 0;

function unused(x: i32): i32 {
  return x > 3 ? x * 2 : x * 5;
}

export function other(x: i32): i32 {
  return unused(x);
}

const UNROLLED = false;

export function gemm(m: i32, n: i32, k: i32, a: usize, lda: i32, b: usize, ldb: i32, c: usize, ldc: i32, alpha: f32, beta: f32): void {
  assert(m > 0 && n > 0);
  if (lda < k) unreachable();
  if (UNROLLED) taken += 1;
  if (k * 3 + 2 == 2333) taken += 2;
  if (m * n > 300000) taken += 3;
  if (alpha == 0.3125 && k - m == 41) taken += 4;
  if (lda == 2 * k + 50) taken += 5;
  if ((n + 1) % 97 == 0) taken += 6;
  switch (m * 7) {
    case 2219: taken += 7; break;
    case 10: taken += 8; break;
  }
  if (k < 0) {
    if (m > 5) taken += 9;
  }
  for (let i = 0; i < m; i++) for (let j = 0; j < n; j++) {
    let s: f32 = 0;
    for (let p = 0; p < k; p++) s += load<f32>(a + (i * lda + p) * 4) * load<f32>(b + (p * ldb + j) * 4);
    const out = c + (i * ldc + j) * 4;
    store<f32>(out, beta == 0 ? alpha * s : alpha * s + beta * load<f32>(out));
  }
}
