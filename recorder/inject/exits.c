#include "inject/exits.h"

#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "inject/caretaker.h"

#ifdef __aarch64__
enum { JUMP_SLOT = R_AARCH64_JUMP_SLOT, GLOBAL_DATA = R_AARCH64_GLOB_DAT };
#else
enum { JUMP_SLOT = R_X86_64_JUMP_SLOT, GLOBAL_DATA = R_X86_64_GLOB_DAT };
#endif

static void finish_and_exit(int status)
{
    caretaker_finish();
    _Exit(status);
}

static int flush_and_execve(const char *path, char *const *arguments, char *const *environment)
{
    caretaker_before_exec();
    int result = execve(path, arguments, environment);
    caretaker_after_exec();
    return result;
}

static int flush_and_execv(const char *path, char *const *arguments)
{
    return flush_and_execve(path, arguments, environ);
}

static int flush_and_execvp(const char *name, char *const *arguments)
{
    caretaker_before_exec();
    int result = execvp(name, arguments);
    caretaker_after_exec();
    return result;
}

typedef void Function(void);

/* These run no handlers, so the files that import them get ours in their table of imports. */
static Function *replacement_for(const char *name)
{
    static const struct {
        const char *name;
        Function *ours;
    } rows[] = {
        {"_exit", (Function *)finish_and_exit},   {"_Exit", (Function *)finish_and_exit},
        {"execve", (Function *)flush_and_execve}, {"execv", (Function *)flush_and_execv},
        {"execvp", (Function *)flush_and_execvp},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (strcmp(name, rows[i].name) == 0)
            return rows[i].ours;
    return NULL;
}

typedef struct {
    uintptr_t bias;
    uintptr_t locked_start; /* the pages that the loader made read-only */
    uintptr_t locked_end;
    uintptr_t page_bytes;
    uintptr_t dynamic[DT_JMPREL + 1];
} Imports;

/* glibc adds the bias to the addresses in a dynamic section, unless that is read-only. */
static const void *address_in(const Imports *imports, int tag)
{
    uintptr_t address = imports->dynamic[tag];
    return (const void *)(address < imports->bias ? address + imports->bias : address);
}

static void redirect(const Imports *imports, int table_tag, int size_tag)
{
    const ElfW(Rela) *relocations = address_in(imports, table_tag);
    const ElfW(Sym) *symbols = address_in(imports, DT_SYMTAB);
    const char *names = address_in(imports, DT_STRTAB);
    for (size_t i = 0; i < imports->dynamic[size_tag] / sizeof *relocations; i++) {
        uint64_t type = ELF64_R_TYPE(relocations[i].r_info);
        if (type != JUMP_SLOT && type != GLOBAL_DATA)
            continue;
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        Function *ours = replacement_for(names + symbol->st_name);
        /* A program with fixed addresses that takes the function's address stands in for it in
         * every library, so ours would call itself. */
        if (!ours || symbol->st_value)
            continue;
        uintptr_t slot = imports->bias + relocations[i].r_offset;
        void *page = (void *)(slot & -imports->page_bytes);
        bool locked = slot >= imports->locked_start && slot < imports->locked_end;
        if (locked && mprotect(page, imports->page_bytes, PROT_READ | PROT_WRITE) != 0)
            continue;
        *(Function **)slot = ours;
        if (locked)
            mprotect(page, imports->page_bytes, PROT_READ);
    }
}

/* Only the program itself and Python's library: these were relocated long ago, whereas another
 * thread could be loading any other file at this moment. */
static int visit(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (*info->dlpi_name && !strstr(info->dlpi_name, "/libpython3"))
        return 0;
    Imports imports = {.bias = info->dlpi_addr, .page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE)};
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = imports.bias + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO) {
            imports.locked_start = start & -imports.page_bytes;
            imports.locked_end = (start + segment->p_memsz) & -imports.page_bytes;
        }
        if (segment->p_type == PT_DYNAMIC)
            for (const ElfW(Dyn) *entry = (const void *)start; entry->d_tag != DT_NULL; entry++)
                if (entry->d_tag > 0 && entry->d_tag <= DT_JMPREL)
                    imports.dynamic[entry->d_tag] = entry->d_un.d_val;
    }
    redirect(&imports, DT_JMPREL, DT_PLTRELSZ);
    redirect(&imports, DT_RELA, DT_RELASZ);
    return 0;
}

void exits_watch(void)
{
    atexit(caretaker_finish);
    at_quick_exit(caretaker_finish);
    dl_iterate_phdr(visit, NULL);
}
