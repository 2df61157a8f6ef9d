/* The code and the model stay in flash. The stack lies at the bottom of RAM, with 8 kB. */

MEMORY {
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH
    .bss (NOLOAD) : {
        . += 8K;
        stack_top = .;
        zeros_start = .;
        *(.bss*)
        zeros_end = ALIGN(4);
    } > RAM
}
