/* The spool's reader, the collector, and all that follows them. An input is a control file, a
 * process's header, and records. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/collector.h"
#include "fuzz/fuzz.h"
#include "support/unit.h"

typedef struct {
    SpoolControl control;
    SpoolFile file;
} Start;

/* A change of length only gets the rest refused, so this mostly changes words where they are. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    static const uint64_t extremes[] = {0,         1, UINT32_MAX, INT64_MAX, (uint64_t)INT64_MIN,
                                        UINT64_MAX};
    uint64_t dice = seed;
    if (size < 8 || random_below(&dice, 16) == 0)
        return LLVMFuzzerMutate(bytes, size, most);
    for (uint64_t turns = 1 + random_below(&dice, 8); turns > 0; turns--) {
        uint8_t *word = bytes + random_below(&dice, size / 8) * 8;
        uint64_t way = random_below(&dice, 3);
        if (way == 0)
            memcpy(word, &extremes[random_below(&dice, COUNT_OF(extremes))], 8);
        else if (way == 1)
            memmove(word, bytes + random_below(&dice, size / 8) * 8, 8);
        else
            LLVMFuzzerMutate(word, 8, 8);
    }
    return size;
}

/* The collector opens the files that records name, so these must stay in the working folder. */
static void confine(char *text, const char *end)
{
    for (char *at = text; at < end && *at; at++)
        if (at == text ? *at == '/' : at[-1] == '.' && *at == '.')
            *at = '_';
}

/* Returns where the first record past the middle starts. */
static uint32_t prepare(char *records, uint32_t size_bytes)
{
    uint32_t middle = 0;
    for (uint32_t at = 0; at + sizeof(SpoolHead) <= size_bytes;) {
        SpoolHead head;
        memcpy(&head, records + at, sizeof head);
        if (head.size_bytes == 0 || head.size_bytes > size_bytes - at)
            break;
        if (head.type == SPOOL_TEXT || head.type == SPOOL_MODULE)
            confine(records + at +
                        (head.type == SPOOL_TEXT ? sizeof(SpoolText) : sizeof(SpoolModule)),
                    records + at + head.size_bytes);
        middle = middle < size_bytes / 2 ? at : middle;
        at += head.size_bytes;
    }
    return middle;
}

static void write_at(int file, const void *bytes, size_t size_bytes, off_t offset)
{
    if (pwrite(file, bytes, size_bytes, offset) != (ssize_t)size_bytes)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    Start start;
    if (size < sizeof start || size - sizeof start > SPOOL_CHUNK_ROOM_BYTES)
        return 0;
    memcpy(&start, bytes, sizeof start);
    uint32_t size_bytes = (uint32_t)(size - sizeof start);
    SpoolChunk *chunk = memory_zeroed(1, sizeof *chunk + size_bytes);
    memcpy(chunk->records, bytes + sizeof start, size_bytes);
    chunk->committed_bytes = prepare((char *)chunk->records, size_bytes);
    /* The input's last bytes are also what the thread left on its desk. */
    if (size >= sizeof start + sizeof(SpoolCall) && start.file.ended == 0) {
        memcpy(&chunk->desk.current, bytes + size - sizeof(SpoolCall), sizeof(SpoolCall));
        chunk->desk.current.head = (SpoolHead){SPOOL_CALL, sizeof(SpoolCall), start.file.pid};
    }

    mkdir("spool", 0700);
    int file = open("spool/1-0" SPOOL_SUFFIX, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (file < 0 || ftruncate(file, 2 * SPOOL_CHUNK_BYTES) != 0)
        abort();
    write_at(file, &start.file, sizeof start.file, 0);
    write_at(file, chunk, sizeof *chunk + size_bytes, SPOOL_CHUNK_BYTES);

    Trace trace;
    trace_init(&trace);
    Collector *collector = collector_open("spool", &start.control, &trace);
    collector_drain(collector);
    write_at(file, &size_bytes, sizeof size_bytes, SPOOL_CHUNK_BYTES);
    collector_finish(collector);
    collector_close(collector);
    close(file);
    free(chunk);
    fuzz_check_imported(&trace);
    fuzz_exercise(&trace);
    return 0;
}
