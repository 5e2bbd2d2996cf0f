# The load is on the taken side of the branch.
.section .data.main
.function_main:
and x0, x0, #0xfc0
ldr x1, [x20]
and x1, x1, #0x40
tbnz x1, #6, .guarded
.other:
b .test_case_exit
.guarded:
ldr x2, [x20, x0]
.test_case_exit:
