# The load after a return never retires, and exposes x0.
.section .data.main
.function_main:
and x0, x0, #0xfc0
sub x19, x19, #1
tbnz x19, #63, .test_case_exit
bl .function_leaf
b .test_case_exit
.function_leaf:
sub x19, x19, #1
tbnz x19, #63, .test_case_exit
ret
.dead:
ldr x2, [x20, x0]
.test_case_exit:
