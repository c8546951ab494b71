// One cell at a time, four steps of k in a vector. If EARLY is 1, the lanes are added up in every turn.

@inline function total(v: v128): f32 {
  return f32x4.extract_lane(v, 0) + f32x4.extract_lane(v, 1) + f32x4.extract_lane(v, 2) + f32x4.extract_lane(v, 3);
}

export function matmul(m: i32, n: i32, k: i32, a: usize, b: usize, c: usize): void {
  for (let row = 0; row < m; row++) {
    for (let col = 0; col < n; col++) {
      let sum: f32 = 0;
      let sums = f32x4.splat(0);
      for (let p = 0; p < k; p += 4) {
        const products = f32x4.mul(v128.load(a + (row * k + p) * 4), v128.load(b + (col * k + p) * 4));
        if ({{ EARLY }} == 1) sum += total(products);
        else sums = f32x4.add(sums, products);
      }
      store<f32>(c + (row * n + col) * 4, sum + total(sums));
    }
  }
}
