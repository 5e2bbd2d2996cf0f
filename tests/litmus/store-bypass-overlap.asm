# Two late byte stores clear the part of the word that forms the address.
.section .data.main
.function_main:
mov x3, #0
ldr x1, [x20]
and x1, x1, x3
and x1, x1, #8
add x6, x20, x1
strb w3, [x6, #0x108]
strb w3, [x6, #0x109]
ldr x2, [x20, #0x108]
and x2, x2, #0xfc0
ldr x2, [x20, x2]
.test_case_exit:
