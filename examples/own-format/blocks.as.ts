// C = A·B, where each column of B is a run of these blocks:
//
//   struct block {
//     _Float16 step;
//     _Float16 least;
//     uint8_t  codes[16]; // value t is in the low half of byte t, and value 16 + t in its high half
//   };                    // a value is step * code + least

const BLOCK_VALUES = 32;
const BLOCK_BYTES = 20;

/** Of a finite f16. Its bits, moved into an f32, are the same number but for the bias of the exponent. */
function loadHalf(address: usize): f32 {
  const bits = u32(load<u16>(address));
  return reinterpret<f32>(((bits & 0x8000) << 16) | ((bits & 0x7fff) << 13)) * reinterpret<f32>((127 + 112) << 23);
}

function blockDot(a: usize, block: usize): f32 {
  let products: f32 = 0;
  let total: f32 = 0;
  for (let t = 0; t < 16; t++) {
    const codes = load<u8>(block + 4 + t);
    const first = load<f32>(a + t * 4);
    const second = load<f32>(a + (16 + t) * 4);
    products += first * f32(codes & 15) + second * f32(codes >> 4);
    total += first + second;
  }
  return loadHalf(block) * products + loadHalf(block + 2) * total;
}

export function matmul(m: i32, n: i32, k: i32, a: usize, weights: usize, c: usize): void {
  const blocks = k / BLOCK_VALUES;
  for (let i = 0; i < m; i++) {
    for (let j = 0; j < n; j++) {
      let sum: f32 = 0;
      for (let s = 0; s < blocks; s++) {
        sum += blockDot(a + (i * k + s * BLOCK_VALUES) * 4, weights + (j * blocks + s) * BLOCK_BYTES);
      }
      store<f32>(c + (i * n + j) * 4, sum);
    }
  }
}
