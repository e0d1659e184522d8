/* An entry point with a landing pad. Debian's start files have none, which turns BTI off for a program. */
  .globl _start
_start:
  bti jc
  mov x29, xzr
  mov x30, xzr
  mov x5, x0
  ldr x1, [sp]
  add x2, sp, #8
  mov x6, sp
  adrp x0, main
  add x0, x0, :lo12:main
  mov x3, xzr
  mov x4, xzr
  b __libc_start_main

  .section .note.GNU-stack, "", %progbits

  /* GNU_PROPERTY_AARCH64_FEATURE_1_AND, with BTI and PAC. */
  .section .note.gnu.property, "a"
  .p2align 3
  .long 4, 16, 5
  .asciz "GNU"
  .long 0xc0000000, 4, 3, 0
