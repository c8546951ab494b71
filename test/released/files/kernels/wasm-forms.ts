// Kernels with the signatures of real libraries. Each is right when its last argument, `fault`, is 0.

function at(base: usize, index: i32): f32 {
  return load<f32>(base + <usize>index * 4);
}

// Up to 2 rows. kc and the strides are bytes; the weights are 4 biases, then groups rotated in fours.
export function rotated(
  rows: i32, nc: i32, kc: i32, a: usize, aStride: usize, w: usize,
  c: usize, cmStride: usize, cnStride: usize, params: usize, fault: i32,
): void {
  const k = kc / 4;
  const depth = (k + 3) & ~3;
  for (; nc > 0; nc -= 4, c += cnStride, w += 16 + depth * 16) {
    for (let row = 0; row < rows; row++) {
      const left = a + row * (fault == 1 ? aStride & 0xffff : aStride);
      for (let lane = 0; lane < min(nc, 4); lane++) {
        let acc = at(w, lane);
        for (let slot = 0; slot < depth; slot++) {
          const step = (slot & ~3) + ((slot + (fault == 2 ? 0 : lane)) & 3);
          if (fault == 4 && slot == 512) acc = min(acc, at(params, 1));
          if (step < k) acc += at(left, step) * at(w + 16, slot * 4 + lane);
        }
        const open = fault == 3 && nc == 3 && row == 1 && k % 2 == 0;
        store<f32>(c + row * cmStride + lane * 4, max(open ? acc : min(acc, at(params, 1)), at(params, 0)));
      }
    }
  }
}

// Panels of 4 biases, pairs of i8 steps and 4 scales. params is { i8 lo; i16 zero; i8 hi; }.
export function requantized(m: i32, n: i32, k: i32, a: usize, lda: i32, w: usize, c: usize, ldc: i32, params: usize, fault: i32): void {
  const depth = (k + 1) & ~1;
  for (let row = 0; row < m; row++) {
    for (let col = 0; col < n; col++) {
      const panel = w + (col / 4) * (32 + depth * 4);
      const lane = col % 4;
      let acc = load<i32>(panel + lane * 4);
      for (let p = 0; p < k; p++) {
        acc += <i32>load<i8>(a + row * lda + p) * <i32>load<i8>(panel + 16 + ((p / 2) * 4 + lane) * 2 + (p % 2));
      }
      const scaled = <f32>acc * at(panel + 16 + depth * 4, fault == 1 ? 0 : lane);
      const rounded = fault == 2 ? floor(scaled + 0.5) : nearest(scaled);
      const zero = fault == 3 ? <i32>load<u16>(params + 2) : <i32>load<i16>(params + 2);
      store<i8>(c + row * ldc + col, min(max(<i32>rounded + zero, <i32>load<i8>(params)), <i32>load<i8>(params + 4)));
    }
  }
}

// BLAS's column-major dgemm over a batch that shares B, with 64-bit sizes.
export function dgemm(
  batch: i64, m: i64, n: i64, k: i64, alpha: f64, a: usize, lda: i64, strideA: i64,
  b: usize, ldb: i64, beta: f64, c: usize, ldc: i64, strideC: i64, fault: i32,
): void {
  if (fault == 1) strideA = k * lda;
  if (fault == 2 && alpha == 0) return;
  for (let matrix: i64 = 0; matrix < batch; matrix++) {
    for (let col: i64 = 0; col < n; col++) {
      for (let row: i64 = 0; row < m; row++) {
        let acc: f64 = 0;
        for (let p: i64 = 0; p < k; p++) {
          acc += load<f64>(a + <usize>(matrix * strideA + p * lda + row) * 8) * load<f64>(b + <usize>(col * ldb + p) * 8);
          if (fault == 3) acc = <f32>acc;
        }
        const to = c + <usize>(matrix * strideC + col * (fault == 4 && beta == 1 && k == 0 ? m : ldc) + row) * 8;
        store<f64>(to, beta == 0 && fault != 5 ? alpha * acc : alpha * acc + beta * load<f64>(to));
      }
    }
  }
}

let lastB: usize = 0;
let lastK = -1;
let calls = 0;
const kept = memory.data(4);

// Sums each row of C in a work buffer of n values.
export function worked(m: i32, n: i32, k: i32, a: usize, b: usize, c: usize, work: usize, fault: i32): void {
  if (fault == 3 && b != lastB) store<f32>(kept, at(b, 0));
  if (fault == 4 && k < lastK) k--;
  if (fault == 6 && ++calls % 256 == 0) return;
  lastB = b;
  lastK = k;
  for (let row = 0; row < m; row++) {
    if (fault != 1 || row > 0) memory.fill(work, 0, (fault == 2 ? n + 1 : n) * 4);
    for (let p = 0; p < k; p++) {
      for (let col = 0; col < n; col++) {
        const right = fault == 3 && p + col == 0 ? load<f32>(kept) : at(b, p * n + col);
        store<f32>(work + col * 4, at(work, col) + at(a, row * k + p) * right);
      }
    }
    const to = c + row * n * 4;
    memory.copy(fault == 5 && n % 4 == 0 ? to & ~15 : to, work, n * 4);
  }
}

function half(bits: u32): f32 {
  return reinterpret<f32>(((bits & 0x8000) << 16) | ((bits & 0x7fff) << 13)) * reinterpret<f32>(0x77800000);
}

// f32 rows times q8_0 columns, with GGUF's strides in bytes.
export function blocks(m: i32, n: i32, k: i32, a: usize, b: usize, columnBytes: i32, c: usize, fault: i32): void {
  for (let row = 0; row < m; row++) {
    for (let col = 0; col < n; col++) {
      let acc: f32 = 0;
      for (let block = 0; block < k / 32; block++) {
        const from = b + col * columnBytes + block * 34;
        let sum: f32 = 0;
        for (let p = 0; p < 32; p++) sum += at(a, row * k + block * 32 + p) * <f32>load<i8>(from + 2 + p);
        acc += sum * half(load<u16>(fault == 1 && block == 2 ? from - 34 : from));
      }
      store<f32>(c + (row * n + col) * 4, acc);
    }
  }
}

// Row-major with strides and a ReLU.
export function plain(m: i32, n: i32, k: i32, a: usize, lda: i32, b: usize, ldb: i32, c: usize, ldc: i32, fault: i32): void {
  if (fault == 1) trace('m is', 1, m);
  if (fault == 1) assert(m < 2, 'too many rows');
  if (fault == 2) memory.grow(1);
  if (fault == 3) k = <u16>k;
  if (fault == 4) ldb &= 0xffffff;
  for (let row = 0; row < m; row++) {
    for (let col = 0; col < n; col++) {
      let acc: f32 = 0;
      for (let p = 0; p < k; p++) {
        const right = at(b, p * (fault == 7 && col >= 256 ? n : ldb) + col);
        acc += at(a, row * lda + p) * (fault == 6 ? reinterpret<f32>(reinterpret<u32>(right) + 0x8000 & 0xffff0000) : right);
      }
      store<f32>(c + (row * ldc + col) * 4, fault == 5 ? (acc > 0 ? acc : 0) : max<f32>(acc, 0));
    }
  }
}
