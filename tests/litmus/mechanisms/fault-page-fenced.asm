# fault-page.asm with a speculation barrier before the load.
.section .data.main
.function_main:
and x0, x0, #0xfc0
ldr x1, [x20, #0x1000]
dsb sy
isb
ldr x2, [x20, x0]
.test_case_exit:
