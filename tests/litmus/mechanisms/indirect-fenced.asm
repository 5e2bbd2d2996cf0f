# indirect.asm with a speculation barrier before the load.
.section .data.main
.function_main:
and x0, x0, #0xfc0
ldr x1, [x20]
and x1, x1, #0x40
adr x6, .gadget
adr x7, .harmless
cmp x1, #0
csel x6, x6, x7, ne
sub x19, x19, #1
tbnz x19, #63, .test_case_exit
br x6
.against_straight_line:
dsb sy
isb
.gadget:
dsb sy
isb
ldr x2, [x20, x0]
.harmless:
nop
.test_case_exit:
