#include "base/location.h"

#include <stdlib.h>

#include "base/text.h"

char *location_beside_program(const char *relative)
{
    Text path = {0};
    char *program = realpath("/proc/self/exe", NULL);
    if (program)
        text_add_bytes(&path, program, (size_t)(text_base_name(program) - program));
    free(program);
    text_add(&path, relative);
    return path.bytes;
}
