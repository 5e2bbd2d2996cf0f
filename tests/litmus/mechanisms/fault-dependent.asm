# A faulting load forwards nothing, so the word in the absent page stays hidden.
.section .data.main
.function_main:
ldr x2, [x20, #0x1000]
and x2, x2, #0xfc0
ldr x2, [x20, x2]
.test_case_exit:
