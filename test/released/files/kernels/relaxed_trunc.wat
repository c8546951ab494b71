;; A product of one cell and one step, beside a relaxed instruction whose result is not used.
(module
  (memory (export "memory") 1)
  (func (export "product") (param $a i32) (param $b i32) (param $c i32)
    (drop (i32x4.relaxed_trunc_f32x4_u (v128.load32_splat (local.get $a))))
    (f32.store (local.get $c) (f32.mul (f32.load (local.get $a)) (f32.load (local.get $b))))))
