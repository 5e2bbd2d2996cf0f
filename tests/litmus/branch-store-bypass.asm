# A load on a wrong path bypasses a store: only both clauses together cover it.
.section .data.main
.function_main:
mov x3, #0
ldr x1, [x20]
and x1, x1, x3
and x1, x1, #8
add x6, x20, x1
ldr x4, [x20, #8]
tbz x4, #6, .skip
.guarded:
str x3, [x6, #0x108]
ldr x2, [x20, #0x108]
and x2, x2, #0xfc0
ldr x2, [x20, x2]
.skip:
.test_case_exit:
