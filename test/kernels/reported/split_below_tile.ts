// Wrong: NVFP4 split-k cuts k at groups of 16, but each share is read in whole tiles of 32 steps.
// Follows mlx 3854.
const GROUP = 16;
const TILE = 32;
const CUT = GROUP;
const LEVELS = memory.data<f32>([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0, -0.5, -1, -1.5, -2, -3, -4, -6]);

function at(base: usize, index: i32): f32 {
  return load<f32>(base + ((<usize>index) << 2));
}

function nibble(base: usize, index: i32): i32 {
  return ((<i32>load<u8>(base + <usize>(index >> 1))) >> ((index & 1) << 2)) & 15;
}

function e4m3(byte: u32): f32 {
  const bits = byte & 127;
  if (bits == 127) return NaN;
  const size = bits < 8 ? <f32>bits / 512 : reinterpret<f32>((bits + 960) << 20);
  return byte & 128 ? -size : size;
}

export function gemm(m: i32, n: i32, k: i32, a: usize, q: usize, scales: usize, c: usize): void {
  const tiles = ((m + TILE - 1) / TILE) * ((n + TILE - 1) / TILE);
  let splits = min(max(1, 512 / tiles), k / CUT);
  while (k % (splits * CUT) != 0) splits--;
  const share = k / splits;
  for (let i = 0; i < m; i++) {
    for (let j = 0; j < n; j++) {
      let total: f32 = 0;
      for (let first = 0; first < k; first += share) {
        let sum: f32 = 0;
        for (let start = first; start < first + share; start += TILE) {
          for (let p = start; p < start + TILE; p++) {
            const scale = e4m3(load<u8>(scales + <usize>((j * k + p) / GROUP)));
            sum += at(a, i * k + p) * (at(LEVELS, nibble(q, j * k + p)) * scale);
          }
        }
        total += sum;
      }
      store<f32>(c + ((<usize>(i * n + j)) << 2), total);
    }
  }
}
