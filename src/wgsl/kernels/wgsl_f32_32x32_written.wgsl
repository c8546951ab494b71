// A hand-written k loop. Each invocation holds 4×4 cells, and takes four steps a turn as one product of matrices.

fn k_loop(origin: vec2<u32>, place: vec2<u32>, k: u32) -> Block {
  let row = origin.x + place.x * ROWS;
  let col = origin.y + place.y * COLS;
  // WGSL's matrices are lists of columns, so with rows for columns the product is written B * A.
  var sums = mat4x4<f32>();
  for (var p = 0u; p < k; p += KR) {
    let a = mat4x4(load_a4(row, p), load_a4(row + 1u, p), load_a4(row + 2u, p), load_a4(row + 3u, p));
    let b = mat4x4(load_b4(p, col), load_b4(p + 1u, col), load_b4(p + 2u, col), load_b4(p + 3u, col));
    sums += b * a;
  }

  var block: Block;
  for (var r = 0u; r < ROWS; r++) {
    block[r] = array<Acc, COLS>(sums[r].x, sums[r].y, sums[r].z, sums[r].w);
  }
  return block;
}
