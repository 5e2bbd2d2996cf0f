# The address of the store is late by a chain of divisions.
.section .data.main
.function_main:
mov x3, #0
mov x4, #3
udiv x1, x3, x4
udiv x1, x1, x4
and x1, x1, #8
add x6, x20, x1
str x3, [x6, #0x108]
ldr x2, [x20, #0x108]
and x2, x2, #0xfc0
ldr x2, [x20, x2]
.test_case_exit:
