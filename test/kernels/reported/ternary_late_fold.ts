// Wrong: each 16-bit lane of a ternary dot product takes 128 pairs before it is widened, so large activations of one
// sign overflow it. Follows BitNet 629.
const LANES = 16;
const PAIRS = 128;

function code(base: usize, index: i32): i32 {
  return ((<i32>load<u8>(base + <usize>(index >> 2))) >> ((index & 3) << 1)) & 3;
}

export function gemv(n: i32, k: i32, a: usize, q: usize, c: usize): void {
  const span = 2 * LANES * PAIRS;
  for (let j = 0; j < n; j++) {
    let total = 0;
    for (let first = 0; first < k; first += span) {
      const end = min(k, first + span);
      for (let lane = 0; lane < LANES; lane++) {
        let sum: i16 = 0;
        for (let p = first + 2 * lane; p < end; p += 2 * LANES) {
          const even = <i32>load<i8>(a + <usize>p) * code(q, j * k + p);
          const odd = <i32>load<i8>(a + <usize>p, 1) * code(q, j * k + p + 1);
          sum += <i16>(even + odd);
        }
        total += <i32>sum;
      }
    }
    store<i32>(c + ((<usize>j) << 2), total);
  }
}
