# Random code behind a load that, for one input in four, reads what a late store has just written.
.section .data.main
.function_main:
.macro.random_instructions.4.1:
and x6, x0, #0x1ff8
ldr x8, [x20, x6]
and x6, x8, #0x18
add x6, x20, x6
str x1, [x6, #0x100]
ldr x2, [x20, #0x100]
.macro.random_instructions.8.4:
.test_case_exit:
