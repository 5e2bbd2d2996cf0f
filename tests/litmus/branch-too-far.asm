# The load is 260 instructions past the branch: outside the window.
.section .data.main
.function_main:
and x0, x0, #0xfc0
ldr x1, [x20]
and x1, x1, #0x40
cbz x1, .skip
.guarded:
.rept 260
nop
.endr
ldr x2, [x20, x0]
.skip:
.test_case_exit:
