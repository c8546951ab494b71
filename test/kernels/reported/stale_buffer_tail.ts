// Wrong: a gemv multiplies the unwritten tail of its work buffer by zero, so a NaN from an earlier call gets through.
// Follows OpenBLAS 746.
const BLOCK = 1024;
const BUFFER = memory.data((BLOCK + 4) * 4, 16);

function loadPadded(from: usize, count: i32): v128 {
  if (count >= 4) return v128.load(from);
  let lanes = v128.load32_zero(from);
  if (count > 1) lanes = f32x4.replace_lane(lanes, 1, load<f32>(from, 4));
  if (count > 2) lanes = f32x4.replace_lane(lanes, 2, load<f32>(from, 8));
  return lanes;
}

function lanesAdded(lanes: v128): f32 {
  const low = f32x4.extract_lane(lanes, 0) + f32x4.extract_lane(lanes, 1);
  return low + f32x4.extract_lane(lanes, 2) + f32x4.extract_lane(lanes, 3);
}

export function gemv(n: i32, k: i32, x: usize, b: usize, ldb: i32, y: usize): void {
  memory.fill(y, 0, (<usize>n) << 2);
  for (let first = 0; first < k; first += BLOCK) {
    const steps = min(BLOCK, k - first);
    memory.copy(BUFFER, x + ((<usize>first) << 2), (<usize>steps) << 2);
    // The fault: the tail is not cleared.
    for (let j = 0; j < n; j++) {
      const column = b + ((<usize>(j * ldb + first)) << 2);
      let sums = f32x4.splat(0);
      for (let p = 0; p < steps; p += 4) {
        const at = (<usize>p) << 2;
        sums = f32x4.add(sums, f32x4.mul(v128.load(BUFFER + at), loadPadded(column + at, steps - p)));
      }
      const cell = y + ((<usize>j) << 2);
      store<f32>(cell, load<f32>(cell) + lanesAdded(sums));
    }
  }
}
