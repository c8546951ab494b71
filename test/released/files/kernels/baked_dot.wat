;; One dot product, over an imported memory, with k in the source.
(module
  (import "env" "memory" (memory 1))
  (func $dot (export "dot") (param $a i32) (param $b i32) (param $c i32)
    (local $at i32) (local $sum f32)
    (loop $steps
      (local.set $sum (f32.add (local.get $sum) (f32.mul
        (f32.load (i32.add (local.get $a) (local.get $at)))
        (f32.load (i32.add (local.get $b) (local.get $at))))))
      (local.set $at (i32.add (local.get $at) (i32.const 4)))
      (br_if $steps (i32.lt_u (local.get $at) (i32.const {{ BYTES }}))))
    (f32.store (local.get $c) (local.get $sum))))
