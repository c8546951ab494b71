// Rounds each 32 values of A to bytes that share a step, and multiplies those by an i8 B.
export function quantize(blocks: i32, a: usize, codes: usize, steps: usize): void {
  for (let block = 0; block < blocks; block++) {
    let most: f32 = 0;
    for (let p = 0; p < 32; p++) most = max(most, abs(load<f32>(a + (block * 32 + p) * 4)));
    const step = most / 127;
    store<f32>(steps + block * 4, step);
    for (let p = block * 32; p < block * 32 + 32; p++) {
      store<i8>(codes + p, step === 0 ? 0 : i32(nearest(load<f32>(a + p * 4) / step)));
    }
  }
}

export function multiply(m: i32, n: i32, k: i32, codes: usize, steps: usize, b: usize, c: usize): void {
  for (let i = 0; i < m; i++) {
    for (let j = 0; j < n; j++) {
      let sum: f32 = 0;
      for (let first = 0; first < k; first += 32) {
        let dot = 0;
        for (let p = first; p < first + 32; p++) dot += i32(load<i8>(codes + i * k + p)) * load<i8>(b + p * n + j);
        sum += f32(dot) * load<f32>(steps + ((i * k + first) >> 5) * 4);
      }
      store<f32>(c + (i * n + j) * 4, sum);
    }
  }
}
