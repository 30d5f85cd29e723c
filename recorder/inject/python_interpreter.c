#include "inject/python_interpreter.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(PythonFrame) == 16, "frames are hashed as bytes, and pointers have 64 bits");

/* Byte offsets that every supported version shares. */
enum {
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16, /* of a string or a bytes object */
    TYPE_BASIC_SIZE = 32,
    BYTES_DATA = 32,
    STRING_STATE = 32,
    FIRST_TRACEABLE_BEFORE_BYTECODE = 16,
};

enum { STRING_WIDTH_SHIFT = 2, STRING_WIDTH_MASK = 7, STRING_COMPACT = 32, STRING_ASCII = 64 };
enum { OWNED_BY_GENERATOR = 1, FIRST_INTERNAL_OWNER = 3 };
enum { INSTRUCTION_BYTES = 2, REFERENCE_TAG_BITS = 3 };

/* The fields that move between versions. */
enum {
    THREAD_FRAME,
    FRAME_PREVIOUS,
    FRAME_CODE,
    FRAME_INSTRUCTION,
    FRAME_OWNER,
    CODE_FILE,
    CODE_NAME,
    CODE_LINE_TABLE,
    CODE_FIRST_LINE,
    CODE_END, /* from 3.11 the bytecode begins here */
    FIELD_COUNT
};

typedef struct {
    unsigned minor;
    /* From 3.13 the interpreter publishes its offsets at the start of _PyRuntime, and `fields`
     * says where in that table each one stands. */
    bool published;
    uint16_t fields[FIELD_COUNT];
    /* In 3.11 and 3.12 THREAD_FRAME leads to a record on the C stack, with the frame here. */
    int16_t c_frame_current;
    uint16_t ascii_data, wide_data; /* where a compact string's characters begin */
} Layout;

enum { NO_C_FRAME = -1 };

static const Layout layouts[] = {
    {10, false, {24, 24, 32, 96, 0, 104, 112, 120, 40, 176}, NO_C_FRAME, 48, 72},
    {11, false, {56, 48, 32, 56, 69, 112, 120, 136, 72, 184}, 8, 48, 72},
    {12, false, {56, 8, 0, 56, 70, 112, 120, 136, 68, 192}, 0, 40, 56},
    {13, true, {184, 232, 240, 248, 264, 280, 288, 304, 312, 344}, NO_C_FRAME, 40, 56},
    {14, true, {208, 256, 264, 272, 288, 320, 328, 344, 352, 384}, NO_C_FRAME, 40, 56},
};

static struct {
    Layout layout; /* with the offsets themselves in `fields` */
    const char *code_type;
    /* None of these needs the interpreter's lock; its own crash handler calls them too. */
    const char *(*this_thread)(void);
    int (*is_finalizing)(void);
    int (*line_at)(const void *code, int offset_bytes);
} python;

/* ---- Fields ---- */

static uint64_t load_word(const char *address)
{
    uint64_t value;
    memcpy(&value, address, sizeof value);
    return value;
}

static int32_t load_int(const char *address)
{
    int32_t value;
    memcpy(&value, address, sizeof value);
    return value;
}

static const char *load_pointer(const char *address)
{
    return (const char *)(uintptr_t)load_word(address);
}

static const char *field(const void *object, int which)
{
    return (const char *)object + python.layout.fields[which];
}

/* ---- Finding the interpreter ---- */

/* ISO C has no cast from dlsym's result to a function pointer. */
static bool find_function(void *function, const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

/* `version` is like "3.12.4 (main, ...". Layouts still change in alphas and betas. */
static const Layout *layout_of(const char *version)
{
    if (strncmp(version, "3.", 2) != 0)
        return NULL;
    char *rest;
    unsigned long minor = strtoul(version + 2, &rest, 10);
    rest += strspn(rest, ".0123456789");
    if (*rest == 'a' || *rest == 'b')
        return NULL;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].minor == minor)
            return &layouts[i];
    return NULL;
}

bool interpreter_find(void)
{
    const char *(*version)(void);
    const char *runtime = dlsym(RTLD_DEFAULT, "_PyRuntime");
    python.code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    if (!runtime || !python.code_type || !find_function(&version, "Py_GetVersion") ||
        !find_function(&python.this_thread, "PyGILState_GetThisThreadState") ||
        !find_function(&python.line_at, "PyCode_Addr2Line") ||
        !(find_function(&python.is_finalizing, "Py_IsFinalizing") ||
          find_function(&python.is_finalizing, "_Py_IsFinalizing")))
        return false;

    const Layout *layout = layout_of(version());
    bool debug_build = dlsym(RTLD_DEFAULT, "_Py_NegativeRefcount") != NULL;
    /* Builds that are free-threaded, or trace references, give every object a longer head. */
    bool plain_head =
        load_pointer(python.code_type + OBJECT_TYPE) == dlsym(RTLD_DEFAULT, "PyType_Type");
    if (!layout || debug_build || !plain_head)
        return false;

    python.layout = *layout;
    if (layout->published) {
        if (memcmp(runtime, "xdebugpy", 8) != 0)
            return false;
        for (int i = 0; i < FIELD_COUNT; i++)
            python.layout.fields[i] = (uint16_t)load_word(runtime + layout->fields[i]);
    }
    /* A patched interpreter, or a table that has moved, shows in the size of a code object. */
    return load_word(python.code_type + TYPE_BASIC_SIZE) == python.layout.fields[CODE_END];
}

/* ---- Strings ---- */

typedef struct {
    const char *data;
    size_t length;
    size_t width; /* bytes a character: 1, 2 or 4 */
    bool compact; /* the characters follow the object's head */
} String;

static inline String string_at(const char *address)
{
    const char *object = load_pointer(address);
    unsigned state = (unsigned char)object[STRING_STATE];
    String string = {.length = load_word(object + OBJECT_LENGTH),
                     .width = state >> STRING_WIDTH_SHIFT & STRING_WIDTH_MASK,
                     .compact = state & STRING_COMPACT};
    if (!string.compact)
        string.data = load_pointer(object + python.layout.wide_data);
    else if (state & STRING_ASCII)
        string.data = object + python.layout.ascii_data;
    else
        string.data = object + python.layout.wide_data;
    return string;
}

/* Python holds the bytes of a file name that is not UTF-8 as surrogates, which UTF-8 forbids. */
static uint32_t string_character(String string, size_t index)
{
    uint32_t character = string.width == 1   ? ((const uint8_t *)string.data)[index]
                         : string.width == 2 ? ((const uint16_t *)string.data)[index]
                                             : ((const uint32_t *)string.data)[index];
    return character >= 0xD800 && character <= 0xDFFF ? 0xFFFD : character;
}

/* Encodes from the end, so that a path too long for `text` keeps its file's name. The C library's
 * encoders follow the program's locale, and Python's allocate. */
static void string_to_utf8(String string, char *text, size_t size_bytes)
{
    static const uint8_t lead_bits[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t start = size_bytes - 1;
    text[start] = '\0';
    for (size_t i = string.length; i-- > 0;) {
        uint32_t character = string_character(string, i);
        size_t bytes = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
        if (bytes > start)
            break;
        for (size_t k = 1; k < bytes; k++, character >>= 6)
            text[--start] = (char)(0x80 | (character & 0x3F));
        text[--start] = (char)(lead_bits[bytes] | character);
    }
    memmove(text, text + start, size_bytes - start);
}

/* ---- Frames ---- */

/* The length and last 8 bytes of data that follows an object's head, which pads a shorter one. */
static inline uint64_t sample(const char *data, size_t size_bytes)
{
    return load_word(data + size_bytes - 8) + size_bytes;
}

static inline uint64_t string_sample(String string)
{
    return string.compact ? sample(string.data, string.length * string.width) : string.length;
}

/* Each cell of a notebook frees its code, and the next cell's lands on the same address, as do its
 * strings. So this samples contents, not pointers. A serial number would be exact, but would make
 * a new stack of every `eval` in a loop. */
static inline uint32_t code_identity(const char *code)
{
    const char *lines = load_pointer(field(code, CODE_LINE_TABLE));
    const uint64_t parts[] = {
        string_sample(string_at(field(code, CODE_FILE))),
        string_sample(string_at(field(code, CODE_NAME))),
        sample(lines + BYTES_DATA, load_word(lines + OBJECT_LENGTH)),
    };
    uint64_t hash = (uint32_t)load_int(field(code, CODE_FIRST_LINE));
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        hash = (hash ^ parts[i]) * 0x9E3779B97F4A7C15u;
        hash ^= hash >> 32;
    }
    return (uint32_t)hash;
}

/* Returns false for the frames that a traceback leaves out: the interpreter's own, and those that
 * have not reached their first line. */
static inline bool frame_read(const char *frame, PythonFrame *out)
{
    /* Up to 3.10 a frame is an object that counts instructions; later ones point at them. */
    bool is_object = python.layout.minor == 10;
    int owner = is_object ? 0 : *field(frame, FRAME_OWNER);
    if (owner >= FIRST_INTERNAL_OWNER)
        return false;
    const char *code =
        (const char *)(load_word(field(frame, FRAME_CODE)) & ~(uintptr_t)REFERENCE_TAG_BITS);
    if (!code || load_pointer(code + OBJECT_TYPE) != python.code_type)
        return false;

    ptrdiff_t instruction;
    if (is_object) {
        instruction = load_int(field(frame, FRAME_INSTRUCTION));
    } else {
        const char *bytecode = field(code, CODE_END);
        const char *current = load_pointer(field(frame, FRAME_INSTRUCTION));
        instruction = (current - bytecode) / INSTRUCTION_BYTES;
        if (owner != OWNED_BY_GENERATOR &&
            instruction < load_int(bytecode - FIRST_TRACEABLE_BEFORE_BYTECODE))
            return false;
    }
    *out = (PythonFrame){code, (uint32_t)instruction, code_identity(code)};
    return true;
}

size_t interpreter_walk(PythonFrame *frames, size_t limit)
{
    /* Shutting down frees the state of daemon threads under their feet. */
    const char *thread = python.is_finalizing() ? NULL : python.this_thread();
    if (!thread)
        return 0;
    const char *frame = load_pointer(field(thread, THREAD_FRAME));
    if (frame && python.layout.c_frame_current != NO_C_FRAME)
        frame = load_pointer(frame + python.layout.c_frame_current);

    size_t count = 0;
    for (; frame && count < limit; frame = load_pointer(field(frame, FRAME_PREVIOUS)))
        count += frame_read(frame, &frames[count]);
    return count;
}

bool interpreter_function_is(const PythonFrame *frame, const char *name)
{
    String function = string_at(field(frame->code, CODE_NAME));
    return function.width == 1 && function.length == strlen(name) &&
           memcmp(function.data, name, function.length) == 0;
}

void interpreter_describe(const PythonFrame *frame, PythonPlace *place)
{
    *place = (PythonPlace){0};
    if (python.is_finalizing())
        return;
    string_to_utf8(string_at(field(frame->code, CODE_FILE)), place->file, sizeof place->file);
    string_to_utf8(string_at(field(frame->code, CODE_NAME)), place->function,
                   sizeof place->function);
    int line = python.line_at(frame->code, (int32_t)frame->instruction * INSTRUCTION_BYTES);
    place->line = line > 0 ? (uint32_t)line : 0;
}
