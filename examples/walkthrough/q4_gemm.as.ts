// C = A·B, where A is f32 and each column of B is a run of GGUF's q4_0 blocks: an f16 scale, then 16 bytes whose low
// halves are steps 0 to 15 and whose high halves are steps 16 to 31. It has a fault, which docs/walkthrough.md finds.

const BLOCK_BYTES = 18;

function loadHalf(address: usize): f32 {
  const bits = u32(load<u16>(address));
  const sign: f32 = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  if (exponent == 0) return 0;
  return sign * reinterpret<f32>(((exponent + 112) << 23) | (fraction << 13));
}

function blockDot(a: usize, block: usize): f32 {
  let sum: f32 = 0;
  for (let t = 0; t < 16; t++) {
    const codes = i32(load<u8>(block + 2 + t));
    sum += load<f32>(a + t * 4) * f32((codes & 15) - 8);
    sum += load<f32>(a + (16 + t) * 4) * f32((codes >> 4) - 8);
  }
  return sum * loadHalf(block);
}

export function gemm(m: i32, n: i32, k: i32, a: usize, b: usize, c: usize): void {
  const blocks = k / 32;
  for (let i = 0; i < m; i++) {
    for (let j = 0; j < n; j++) {
      let sum: f32 = 0;
      for (let s = 0; s < blocks; s++) {
        sum += blockDot(a + (i * k + s * 32) * 4, b + (j * blocks + s) * BLOCK_BYTES);
      }
      store<f32>(c + (i * n + j) * 4, sum);
    }
  }
}
