// The product on the processor, for tests of what a host kernel does around its arithmetic.

export function naive({ m, n, k, a, b }) {
  const c = new Float32Array(m * n);
  for (let cell = 0; cell < m * n; cell++) {
    let sum = 0;
    for (let p = 0; p < k; p++) sum += a[Math.floor(cell / n) * k + p] * b[p * n + (cell % n)];
    c[cell] = sum;
  }
  return c;
}
