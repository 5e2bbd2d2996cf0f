# No access at all: only the time of the division depends on x0.
.section .data.main
.function_main:
and x0, x0, #0x3f
mov x1, #1
lsl x0, x1, x0
udiv x2, x0, x1
udiv x2, x2, x1
.test_case_exit:
