# A loop over one to four words has a late bound. Overrun, it exposes the next word.
.section .data.main
.function_main:
ldr x1, [x20]
ubfx x1, x1, #6, #2
mov x3, #0
.loop:
and x4, x3, #0x38
add x4, x4, #0x800
ldr x2, [x20, x4]
and x2, x2, #0xfc0
ldr x2, [x20, x2]
add x3, x3, #8
sub x19, x19, #1
tbnz x19, #63, .test_case_exit
.test:
cmp x1, x3, lsr #3
b.hs .loop
.test_case_exit:
