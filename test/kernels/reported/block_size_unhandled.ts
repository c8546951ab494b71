// Wrong: the choice of a 4-bit kernel by block size ends at 256, so blocks of 512 give an output of zeros.
// Follows onnxruntime 28551.
const WIDEST = 256;

function at(base: usize, index: i32): f32 {
  return load<f32>(base + ((<usize>index) << 2));
}

function nibble(base: usize, index: i32): i32 {
  return ((<i32>load<u8>(base + <usize>(index >> 1))) >> ((index & 1) << 2)) & 15;
}

export function gemm(m: i32, n: i32, k: i32, size: i32, a: usize, q: usize, scales: usize, zeros: usize, c: usize): void {
  memory.fill(c, 0, (<usize>(m * n)) << 2);
  if (size > WIDEST) return;
  const blocks = k / size;
  for (let i = 0; i < m; i++) {
    for (let j = 0; j < n; j++) {
      let sum: f32 = 0;
      for (let g = 0; g < blocks; g++) {
        const scale = at(scales, j * blocks + g);
        const zero = nibble(zeros, j * ((blocks + 1) & ~1) + g);
        for (let p = g * size; p < (g + 1) * size; p++) {
          sum += at(a, i * k + p) * (<f32>(nibble(q, j * k + p) - zero) * scale);
        }
      }
      store<f32>(c + ((<usize>(i * n + j)) << 2), sum);
    }
  }
}
