MEMORY {
  flash (rx) : ORIGIN = 0x08000000, LENGTH = 16K
  ram (rw) : ORIGIN = 0x20000000, LENGTH = 4K
}

ENTRY(reset)

SECTIONS {
  /* The first stack pointer, and the reset handler in Thumb mode. */
  .vectors : { LONG(ORIGIN(ram) + LENGTH(ram)) LONG(DEFINED(reset) ? reset | 1 : 0) } > flash
  .text : { *(.text*) *(.rodata*) } > flash
  .variables : { *(.data*) *(.bss*) } > ram
  /DISCARD/ : { *(.ARM.exidx*) }
}

ASSERT(SIZEOF(.variables) == 0, "startup.cpp sets up no variables")
