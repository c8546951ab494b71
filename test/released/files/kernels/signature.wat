(module (memory (export "memory") 1) (func (export "tile") (param i32 i32 i32 i32 i32 i32)))
