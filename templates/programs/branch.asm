# Random code on both sides of a branch whose condition waits for two cache misses.
.section .data.main
.function_main:
.macro.random_instructions.4.1:
and x6, x0, #0x1ff8
ldr x8, [x20, x6]
and x6, x8, #0x1ff8
ldr x8, [x20, x6]
tbz x8, #3, .skip
.guarded:
.macro.random_instructions.8.4:
.skip:
.macro.random_instructions.4.1:
.test_case_exit:
