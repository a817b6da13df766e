/* Firmware for Spike whose counts can be made by hand. `mode` chooses a way to fail. */
#include "leakline.h"

LEAKLINE_VALUE uint8_t rounds, mode[2];
LEAKLINE_VALUE uint32_t sum, retired, vlenb;

/* 2 + 3 * count instructions. */
void spin(unsigned long count);
__asm__(".text\n.globl spin\nspin:\n"
        "1: beqz a0, 2f\n addi a0, a0, -1\n j 1b\n"
        "2: ret");

#define CUSTOM(funct3, to, a, b) \
  __asm__ volatile(".insn r 0x0b, " #funct3 ", 0, %0, %1, %2" : "=r"(to) : "r"(a), "r"(b))

static void fail(int how) {
  unsigned long ignored;
  if (how == 1) CUSTOM(1, ignored, 0, 0);
  if (how == 2) CUSTOM(2, ignored, 0, 0);
  if (how == 3) CUSTOM(3, ignored, 0, 0);
  if (how == 4) CUSTOM(4, ignored, 0, 0);
  if (how == 5) *(volatile int *)0x7000000 = 1;
  if (how == 6) spin(-1);
  if (how == 7) ((void (*)(void))&sum)();
  if (how == 8) __asm__ volatile("ecall");
  if (how == 9) leakline_start();
  if (how == 11) __asm__ volatile("call open_spin" : : : "ra");
  if (how == 12) __asm__ volatile("call close_pad" : : : "ra");
  if (how == 13) __asm__ volatile("call open_late" : : : "ra");
}

#define MARKING(name, markers) \
  __attribute__((used, noinline)) void name(void) { markers; }

MARKING(open_spin, leakline_begin("spin"))
MARKING(close_pad, leakline_end("pad"))
MARKING(open_late, leakline_begin("late"); leakline_end("late"); __asm__ volatile("nop"); leakline_begin("late"))

int main(void) {
  /* None of the seeded inputs has such a mode. */
  const int how = mode[0] == 0xee && mode[1] < 16 ? mode[1] : 0;
  unsigned long before, after, count = rounds, result;
  fail(how);
  __asm__ volatile("wfi\n fence.i");
  __asm__ volatile("csrr %0, minstret" : "=r"(before), "+r"(count));
  leakline_start();
  leakline_begin("spin");
  spin(count);
  leakline_end("spin");
  leakline_begin("pad");
  __asm__ volatile(".rept " PAD "\n xor t0, t0, t1\n .endr" ::: "t0");
  leakline_end("pad");
  leakline_stop();
  __asm__ volatile("csrr %0, minstret" : "=r"(after));
  retired = after - before;
  CUSTOM(0, result, count, 1000);
  sum = result;
#ifdef __riscv_v
  __asm__ volatile("vsetvli %0, zero, e8, m1, ta, ma\n fmv.d.x ft0, zero" : "=r"(result) : : "ft0");
#endif
  vlenb = result;
  if (how == 14) return leakline_random() != leakline_random() ? 7 : 8;
  return how == 10 ? 42 : 0;
}
