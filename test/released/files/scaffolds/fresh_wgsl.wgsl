// A 32×32 tile: 8×8 invocations of 4×4 cells, unless the manifest's "workgroup" says otherwise.
// The k loop of a fused kernel. tilecheck supplies the ops, the borders and the dispatch, and these declarations:
//
//   MR, NR, KR                       the manifest's tile, which one workgroup computes
//   WORKGROUP_ROWS, WORKGROUP_COLS   the invocations down and across it
//   ROWS, COLS                       the cells that each invocation computes
//   Block                            array<array<Acc, COLS>, ROWS>, where Acc is the accumulator's type
//   load_a(row, p), load_b(p, col)   one element, for any strides; zero from p = k on, and safe past m and n
//   load_a4(row, p), load_b4(p, col) four along p, and four along col, from a multiple of 4
//
// `origin` is the tile's first row and column, and `place` this invocation's row and column in the workgroup.
// All invocations call it together, so it may use var<workgroup> and barriers.

fn k_loop(origin: vec2<u32>, place: vec2<u32>, k: u32) -> Block {
  let row = origin.x + place.x * ROWS;
  let col = origin.y + place.y * COLS;
  var sums: Block;
  for (var p = 0u; p < k; p++) {
    var b: array<Acc, COLS>;
    for (var c = 0u; c < COLS; c++) {
      b[c] = load_b(p, col + c);
    }
    for (var r = 0u; r < ROWS; r++) {
      let a = load_a(row + r, p);
      for (var c = 0u; c < COLS; c++) {
        sums[r][c] += a * b[c];
      }
    }
  }
  return sums;
}
