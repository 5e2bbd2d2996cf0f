# The wrong path passes x0 through memory before it exposes it.
.section .data.main
.function_main:
and x0, x0, #0xfc0
ldr x1, [x20]
and x1, x1, #0x40
cbz x1, .skip
.guarded:
str x0, [x20, #0x800]
ldr x2, [x20, #0x800]
and x2, x2, #0xfc0
ldr x2, [x20, x2]
.skip:
.test_case_exit:
