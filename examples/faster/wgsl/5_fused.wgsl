// Step 5: the loop of step 4 as a fused kernel, which can be exported. tilecheck adds the bindings, the borders and the
// epilogue, and declares ROWS, Block and the loads. The manifest gives each invocation four columns.

fn k_loop(origin: vec2<u32>, place: vec2<u32>, k: u32) -> Block {
  let row = origin.x + place.x * ROWS;
  let col = origin.y + place.y * 4u;

  var sums: array<vec4f, ROWS>;
  for (var p = 0u; p < k; p += 4u) {
    let b0 = load_b4(p, col);
    let b1 = load_b4(p + 1u, col);
    let b2 = load_b4(p + 2u, col);
    let b3 = load_b4(p + 3u, col);
    for (var r = 0u; r < ROWS; r++) {
      let left = load_a4(row + r, p);
      sums[r] = sums[r] + left.x * b0 + left.y * b1 + left.z * b2 + left.w * b3;
    }
  }

  var block: Block;
  for (var r = 0u; r < ROWS; r++) {
    block[r] = array<Acc, COLS>(sums[r].x, sums[r].y, sums[r].z, sums[r].w);
  }
  return block;
}
