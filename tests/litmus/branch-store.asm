# Only a store depends on x0, and a store that does not retire fills no line.
.section .data.main
.function_main:
and x0, x0, #0xfc0
ldr x1, [x20]
and x1, x1, #0x40
cbz x1, .skip
.guarded:
str x1, [x20, x0]
.skip:
.test_case_exit:
