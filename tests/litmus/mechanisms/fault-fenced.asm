# fault.asm with a speculation barrier before the load.
.section .data.main
.function_main:
and x0, x0, #0xfc0
udf #0
dsb sy
isb
ldr x2, [x20, x0]
.test_case_exit:
