// A tile of 4×4 cells, which reads its operands with a check on each index if CHECKS is 1.

@inline function at(base: usize, index: i32, length: i32): usize {
  if ({{ CHECKS }} == 1 && <u32>index >= <u32>length) unreachable();
  return base + index * 4;
}

export function matmul(m: i32, n: i32, k: i32, a: usize, b: usize, c: usize): void {
  for (let col = 0; col < n; col += 4) {
    for (let row = 0; row < m; row += 4) {
      let s0 = f32x4.splat(0), s1 = s0, s2 = s0, s3 = s0;
      for (let p = 0; p < k; p++) {
        const right = v128.load(at(b, p * n + col, k * n));
        s0 = f32x4.add(s0, f32x4.mul(v128.load32_splat(at(a, row * k + p, m * k)), right));
        s1 = f32x4.add(s1, f32x4.mul(v128.load32_splat(at(a, (row + 1) * k + p, m * k)), right));
        s2 = f32x4.add(s2, f32x4.mul(v128.load32_splat(at(a, (row + 2) * k + p, m * k)), right));
        s3 = f32x4.add(s3, f32x4.mul(v128.load32_splat(at(a, (row + 3) * k + p, m * k)), right));
      }
      v128.store(c + (row * n + col) * 4, s0);
      v128.store(c + ((row + 1) * n + col) * 4, s1);
      v128.store(c + ((row + 2) * n + col) * 4, s2);
      v128.store(c + ((row + 3) * n + col) * 4, s3);
    }
  }
}
