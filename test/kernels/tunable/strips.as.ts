// Each row of C in strips of VECTORS vectors, whose sums stay in registers. It has sums for at most four, so a wider
// strip is wrong, and it refuses to compile with five.

const VECTORS = {{ VECTORS }};
const WIDTH = 4 * VECTORS;

export function strips(m: i32, n: i32, k: i32, a: usize, b: usize, c: usize): void {
  if (VECTORS == 5) ERROR("five is not supported");
  for (let row = 0; row < m; row++) {
    for (let col = 0; col < n; col += WIDTH) {
      let s0 = f32x4.splat(0), s1 = s0, s2 = s0, s3 = s0;
      for (let p = 0; p < k; p++) {
        const left = v128.load32_splat(a + (row * k + p) * 4);
        const right = b + (p * n + col) * 4;
        s0 = f32x4.add(s0, f32x4.mul(left, v128.load(right)));
        if (VECTORS > 1) s1 = f32x4.add(s1, f32x4.mul(left, v128.load(right, 16)));
        if (VECTORS > 2) s2 = f32x4.add(s2, f32x4.mul(left, v128.load(right, 32)));
        if (VECTORS > 3) s3 = f32x4.add(s3, f32x4.mul(left, v128.load(right, 48)));
      }
      const out = c + (row * n + col) * 4;
      v128.store(out, s0);
      if (VECTORS > 1) v128.store(out, s1, 16);
      if (VECTORS > 2) v128.store(out, s2, 32);
      if (VECTORS > 3) v128.store(out, s3, 48);
    }
  }
}
