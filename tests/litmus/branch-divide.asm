# The condition is late by a chain of divisions, with no cache miss.
.section .data.main
.function_main:
and x0, x0, #0xfc0
mov x3, #3
udiv x1, x1, x3
udiv x1, x1, x3
tbz x1, #4, .skip
.guarded:
ldr x2, [x20, x0]
.skip:
.test_case_exit:
