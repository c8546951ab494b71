fn staged(x: TYPE) -> TYPE {
#ifdef HALF
  return unpack2x16float(pack2x16float(vec2f(x, 0.0))).x;
#else
  return x;
#endif
}

fn left(row: u32, p: u32) -> TYPE {
  return staged(A[row * dims[2] + p]);
}
