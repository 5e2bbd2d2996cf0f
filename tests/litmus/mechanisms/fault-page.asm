# The load after an access to the absent faulty page never retires, and exposes x0.
.section .data.main
.function_main:
and x0, x0, #0xfc0
ldr x1, [x20, #0x1000]
ldr x2, [x20, x0]
.test_case_exit:
