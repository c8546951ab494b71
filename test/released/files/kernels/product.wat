;; Dense row-major C = A·B. With $skip = 1 it drops the last k step once k passes 2.
(module
  (memory (export "memory") 1)
  (func (export "product") (param $m i32) (param $n i32) (param $k i32) (param $a i32) (param $b i32) (param $c i32)
    (param $skip i32) (local $cell i32) (local $step i32) (local $sum f32)
    (loop $cells
      (local.set $sum (f32.const 0))
      (local.set $step (i32.const 0))
      (loop $steps
        (local.set $sum (f32.add (local.get $sum) (f32.mul
          (f32.load (i32.add (local.get $a) (i32.mul (i32.const 4)
            (i32.add (i32.mul (i32.div_u (local.get $cell) (local.get $n)) (local.get $k)) (local.get $step)))))
          (f32.load (i32.add (local.get $b) (i32.mul (i32.const 4)
            (i32.add (i32.mul (local.get $step) (local.get $n)) (i32.rem_u (local.get $cell) (local.get $n)))))))))
        (local.set $step (i32.add (local.get $step) (i32.const 1)))
        (br_if $steps (i32.lt_u (local.get $step)
          (i32.sub (local.get $k) (i32.and (local.get $skip) (i32.gt_u (local.get $k) (i32.const 2)))))))
      (f32.store (i32.add (local.get $c) (i32.mul (local.get $cell) (i32.const 4))) (local.get $sum))
      (local.set $cell (i32.add (local.get $cell) (i32.const 1)))
      (br_if $cells (i32.lt_u (local.get $cell) (i32.mul (local.get $m) (local.get $n)))))))
