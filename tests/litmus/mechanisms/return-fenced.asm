# return.asm with a speculation barrier before the load.
.section .data.main
.function_main:
and x0, x0, #0xfc0
sub x19, x19, #1
tbnz x19, #63, .test_case_exit
bl .function_leaf
.after_call:
dsb sy
isb
ldr x2, [x20, x0]
b .test_case_exit
.function_leaf:
adr x6, .elsewhere
sub x19, x19, #1
tbnz x19, #63, .test_case_exit
ret x6
.elsewhere:
nop
.test_case_exit:
