/* What became of a host callback's data on a stack, as the injected library tells the collector.
 * It says which bytes changed, and never what they held. */
#ifndef SPOOL_STACK_DATA_H
#define SPOOL_STACK_DATA_H

#include <stdint.h>

enum { STACK_DATA_BYTES = 256 };

/* The frame pointer's number in DWARF. */
#ifdef __aarch64__
enum { STACK_FP_REGISTER = 29 };
#else
enum { STACK_FP_REGISTER = 6 };
#endif

/* A function's registers at the call that it is making, as an unwinder gives them. */
typedef struct {
    uint64_t pc; /* the return address */
    uint64_t sp;
    uint64_t fp; /* rbp on x86-64, x29 on AArch64 */
} StackFrame;

typedef struct {
    uint64_t address;   /* the callback's argument */
    StackFrame owner;   /* the function whose frame held it when it was queued; 0 if unknown */
    uint64_t owner_cfa; /* its caller's `sp` */
    uint64_t changed[STACK_DATA_BYTES / 64]; /* a bit for each byte from `address` on */
    uint64_t gone;                           /* the owner had returned */
} StackData;

_Static_assert(sizeof(StackData) == 80, "spools hold this layout");

#endif
