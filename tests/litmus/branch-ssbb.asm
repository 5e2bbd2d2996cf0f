# A barrier against store bypass does nothing for a branch.
.section .data.main
.function_main:
and x0, x0, #0xfc0
ldr x1, [x20]
and x1, x1, #0x40
cbz x1, .skip
.guarded:
ssbb
ldr x2, [x20, x0]
.skip:
.test_case_exit:
