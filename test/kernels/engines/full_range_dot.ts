// Gives the relaxed dot all eight bits of B, which machines read as signed or as unsigned.
export function gemm(m: i32, n: i32, k: i32, a: usize, b: usize, c: usize): void {
  for (let cell = 0; cell < m * n; cell++) {
    let sums = i32x4.splat(0);
    for (let p = 0; p < k; p++) {
      const left = v128.load8_splat(a + (cell / n) * k + p);
      sums = i32x4.relaxed_dot_i8x16_i7x16_add_s(left, v128.load8_splat(b + p * n + (cell % n)), sums);
    }
    store<i32>(c + cell * 4, i32x4.extract_lane(sums, 0) >> 2);
  }
}
