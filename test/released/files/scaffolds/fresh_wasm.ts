// The k loop of a 4×8 kernel. tilecheck packs the operands, walks the tiles and handles the borders.
//
//   k    the number of steps: a multiple of the manifest's kr (1), and perhaps 0
//   a    for each k step, f32 values, one for each row of the tile (4)
//   b    for each k step, f32 values, one for each column of the tile (8)
//   ops  for finish, which applies the ops and stores the tile
//
// Start from zero, and end by calling finish once with the accumulators row by row, each in 2 vectors.

import { finish } from "tilecheck";

export function kLoop(k: i32, a: usize, b: usize, ops: usize): void {
  let acc0_0 = i32x4.splat(0);
  let acc0_1 = i32x4.splat(0);
  let acc1_0 = i32x4.splat(0);
  let acc1_1 = i32x4.splat(0);
  let acc2_0 = i32x4.splat(0);
  let acc2_1 = i32x4.splat(0);
  let acc3_0 = i32x4.splat(0);
  let acc3_1 = i32x4.splat(0);
  for (let p = 0; p < k; p += 1) {
    const b0 = v128.load(b, 0);
    const b1 = v128.load(b, 16);
    const a0 = v128.load32_splat(a, 0);
    acc0_0 = f32x4.add(acc0_0, f32x4.mul(a0, b0));
    acc0_1 = f32x4.add(acc0_1, f32x4.mul(a0, b1));
    const a1 = v128.load32_splat(a, 4);
    acc1_0 = f32x4.add(acc1_0, f32x4.mul(a1, b0));
    acc1_1 = f32x4.add(acc1_1, f32x4.mul(a1, b1));
    const a2 = v128.load32_splat(a, 8);
    acc2_0 = f32x4.add(acc2_0, f32x4.mul(a2, b0));
    acc2_1 = f32x4.add(acc2_1, f32x4.mul(a2, b1));
    const a3 = v128.load32_splat(a, 12);
    acc3_0 = f32x4.add(acc3_0, f32x4.mul(a3, b0));
    acc3_1 = f32x4.add(acc3_1, f32x4.mul(a3, b1));
    a += 16;
    b += 32;
  }
  finish(ops, acc0_0, acc0_1, acc1_0, acc1_1, acc2_0, acc2_1, acc3_0, acc3_1);
}
