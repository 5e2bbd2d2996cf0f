# The load after a jump never retires, and exposes x0.
.section .data.main
.function_main:
and x0, x0, #0xfc0
b .test_case_exit
.dead:
ldr x2, [x20, x0]
.test_case_exit:
