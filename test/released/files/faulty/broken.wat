(module
  (func (export "product") (no.such.instruction)))
