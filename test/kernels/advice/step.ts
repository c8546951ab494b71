// A tile of 4×4 cells. If INDIRECT is 1, its steps are called through a variable, which stops their inlining.

function multiplyAdd(sum: v128, left: usize, right: v128): v128 {
  return f32x4.add(sum, f32x4.mul(v128.load32_splat(left), right));
}

const chosen = multiplyAdd;

@inline function step(sum: v128, left: usize, right: v128): v128 {
  return {{ INDIRECT }} == 1 ? chosen(sum, left, right) : multiplyAdd(sum, left, right);
}

export function matmul(m: i32, n: i32, k: i32, a: usize, b: usize, c: usize): void {
  for (let col = 0; col < n; col += 4) {
    for (let row = 0; row < m; row += 4) {
      let s0 = f32x4.splat(0), s1 = s0, s2 = s0, s3 = s0;
      for (let p = 0; p < k; p++) {
        const left = a + (row * k + p) * 4;
        const right = v128.load(b + (p * n + col) * 4);
        s0 = step(s0, left, right);
        s1 = step(s1, left + k * 4, right);
        s2 = step(s2, left + k * 8, right);
        s3 = step(s3, left + k * 12, right);
      }
      v128.store(c + (row * n + col) * 4, s0);
      v128.store(c + ((row + 1) * n + col) * 4, s1);
      v128.store(c + ((row + 2) * n + col) * 4, s2);
      v128.store(c + ((row + 3) * n + col) * 4, s3);
    }
  }
}
