/* QEMU's MPS2 boards. By semihosting, the file frames.raw is the camera and the terminal is the
 * serial port. On a real board, your vendor's start-up code and drivers replace this file. */

#include "board.h"

enum { SYS_OPEN = 1, SYS_WRITE0 = 4, SYS_READ = 6, SYS_EXIT = 0x18 };
enum { READ_BINARY = 1, EXIT_FAILED = 0x20023, EXIT_DONE = 0x20026 };

extern uint32_t zeros_start[], zeros_end[], stack_top[];
int main(void);

static uintptr_t camera;

static uintptr_t ask_host(uintptr_t operation, uintptr_t argument) {
    register uintptr_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

bool board_capture(uint8_t *frame, size_t bytes) {
    uintptr_t request[] = {camera, (uintptr_t)frame, bytes};
    return ask_host(SYS_READ, (uintptr_t)request) == 0;
}

void board_write(const char *text) { ask_host(SYS_WRITE0, (uintptr_t)text); }

static void fault(void) { ask_host(SYS_EXIT, EXIT_FAILED); }

void _start(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xF << 20; /* CPACR: switch the floating-point unit on */
    __asm__ volatile("dsb\n isb");
#endif
    for (volatile uint32_t *word = zeros_start; word < zeros_end; word++) *word = 0;
    static const char name[] = "frames.raw";
    uintptr_t request[] = {(uintptr_t)name, READ_BINARY, sizeof name - 1};
    camera = ask_host(SYS_OPEN, (uintptr_t)request);
    ask_host(SYS_EXIT, main() ? EXIT_FAILED : EXIT_DONE);
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {_start, fault, fault}};
