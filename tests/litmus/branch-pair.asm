# The wrong path exposes x0 through a pair load from the second page.
.section .data.main
.function_main:
and x0, x0, #0xfc0
ldr x1, [x20]
and x1, x1, #0x40
cbz x1, .skip
.guarded:
add x6, x20, x0
add x6, x6, #0x1000
ldp x2, x3, [x6]
.skip:
.test_case_exit:
