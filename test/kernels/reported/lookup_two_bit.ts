// Right: for each pair of activations, tabulates its product with all 16 pairs of 2-bit weights, and then only looks up.
function at(base: usize, index: i32): f32 {
  return load<f32>(base + ((<usize>index) << 2));
}

function nibble(base: usize, index: i32): i32 {
  return ((<i32>load<u8>(base + <usize>(index >> 1))) >> ((index & 1) << 2)) & 15;
}

export function gemm(m: i32, n: i32, k: i32, a: usize, q: usize, scales: usize, table: usize, c: usize): void {
  const pairs = k >> 1;
  for (let i = 0; i < m; i++) {
    for (let pair = 0; pair < pairs; pair++) {
      const even = at(a, i * k + 2 * pair);
      const odd = at(a, i * k + 2 * pair + 1);
      for (let codes = 0; codes < 16; codes++) {
        const entry = even * <f32>((codes & 3) - 2) + odd * <f32>((codes >> 2) - 2);
        store<f32>(table + ((<usize>(pair * 16 + codes)) << 2), entry);
      }
    }
    for (let j = 0; j < n; j++) {
      let total: f32 = 0;
      for (let first = 0; first < pairs; first += 16) {
        let sum: f32 = 0;
        for (let pair = first; pair < first + 16; pair++) sum += at(table, pair * 16 + nibble(q, j * pairs + pair));
        total += sum * at(scales, (j * pairs + first) >> 4);
      }
      store<f32>(c + ((<usize>(i * n + j)) << 2), total);
    }
  }
}
