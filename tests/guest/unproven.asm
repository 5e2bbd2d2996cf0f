.section .data.main
    sub x0, x0, x0 // always 0, which the verifier does not follow
    add x0, x0, x20
    ldr x1, [x0]
.test_case_exit:
