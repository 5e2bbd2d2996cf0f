# The load after an undefined instruction never retires, and exposes x0.
.section .data.main
.function_main:
and x0, x0, #0xfc0
udf #0
ldr x2, [x20, x0]
.test_case_exit:
