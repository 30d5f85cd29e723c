#include "spool/reader.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    size_t size_bytes;
    bool ends_in_text;
} shapes[SPOOL_TYPE_COUNT] = {
    [SPOOL_TEXT] = {sizeof(SpoolText), true},
    [SPOOL_PROBLEM] = {sizeof(SpoolText), true},
    [SPOOL_SETTING] = {sizeof(SpoolText), true},
    [SPOOL_THREAD] = {sizeof(SpoolText), true},
    [SPOOL_MODULE] = {sizeof(SpoolModule), true},
    [SPOOL_STACK] = {sizeof(SpoolStack), false},
    [SPOOL_DEVICE] = {sizeof(SpoolDevice), false},
    [SPOOL_STREAM] = {sizeof(SpoolStream), false},
    [SPOOL_STREAM_NAME] = {sizeof(SpoolStream), false},
    [SPOOL_EVENT] = {sizeof(SpoolEvent), false},
    [SPOOL_CALL] = {sizeof(SpoolCall), false},
    [SPOOL_OP_FORM] = {sizeof(SpoolOpForm), false},
    [SPOOL_OP] = {sizeof(SpoolOp), false},
    [SPOOL_CALLBACK] = {sizeof(SpoolCallback), false},
    [SPOOL_RANGE] = {sizeof(SpoolRange), false},
    [SPOOL_PAGES] = {sizeof(SpoolPages), false},
    [SPOOL_GRAPH] = {sizeof(SpoolGraph), false},
    [SPOOL_SOURCE_CHANGED] = {sizeof(SpoolSourceChange), false},
    [SPOOL_DATA_CHANGED] = {sizeof(SpoolDataChange), false},
};

static bool is_sound_call(const SpoolCall *call)
{
    if (call->kind > CALL_MODULE_LOAD || call->access_count > SPOOL_ACCESS_LIMIT ||
        call->pointer_count > SPOOL_POINTER_LIMIT ||
        sizeof *call + call->access_count * sizeof(Access) +
                call->pointer_count * sizeof(uint64_t) >
            call->head.size_bytes)
        return false;
    const Access *accesses = (const Access *)(call + 1);
    for (size_t i = 0; i < call->access_count; i++)
        if ((uint32_t)accesses[i].kind > ACCESS_BLOCK ||
            (uint32_t)accesses[i].memory > MEMORY_MANAGED)
            return false;
    return true;
}

static bool is_sound(const SpoolHead *head, size_t room_bytes)
{
    if (head->type == 0 || head->type >= SPOOL_TYPE_COUNT || head->size_bytes % 8 != 0 ||
        head->size_bytes > room_bytes || head->size_bytes < shapes[head->type].size_bytes)
        return false;
    size_t tail_bytes = head->size_bytes - shapes[head->type].size_bytes;
    if (shapes[head->type].ends_in_text)
        return memchr((const char *)head + shapes[head->type].size_bytes, 0, tail_bytes) != NULL;
    const SpoolStack *stack = (const SpoolStack *)head;
    const SpoolOpForm *form = (const SpoolOpForm *)head;
    switch (head->type) {
    case SPOOL_CALL:
        return is_sound_call((const SpoolCall *)head);
    case SPOOL_STACK:
        return stack->native_count <= SPOOL_NATIVE_FRAME_LIMIT &&
               stack->python_count <= SPOOL_PYTHON_FRAME_LIMIT &&
               stack->native_count * sizeof(uint64_t) + stack->python_count * sizeof(SpoolPlace) <=
                   tail_bytes;
    case SPOOL_OP_FORM:
        return form->kind <= OP_MEMSET && form->direction <= DIRECTION_PEER &&
               form->src_memory <= MEMORY_MANAGED && form->dst_memory <= MEMORY_MANAGED;
    case SPOOL_STREAM:
        return ((const SpoolStream *)head)->kind <= STREAM_NON_BLOCKING;
    case SPOOL_RANGE:
        return ((const SpoolRange *)head)->kind <= RANGE_TRACING;
    case SPOOL_PAGES:
        return ((const SpoolPages *)head)->direction <= DIRECTION_PEER;
    default:
        return true;
    }
}

/* Copies first and checks the copy, which cannot change. Keeps the records before any bad one. */
static bool append(SpoolRecords *records, const void *bytes, size_t size_bytes)
{
    size_t end = records->count + size_bytes / 8;
    ARRAY_RESERVE(*records, end);
    memcpy(records->items + records->count, bytes, size_bytes / 8 * 8);
    while (records->count < end) {
        const SpoolHead *head = (const SpoolHead *)(records->items + records->count);
        if (!is_sound(head, (end - records->count) * 8))
            return false;
        records->count += head->size_bytes / 8U;
    }
    return true;
}

static bool append_desk(SpoolRecords *records, const SpoolDesk *desk)
{
    size_t poll_count = desk->poll_count;
    return append(records, desk->polls, MIN(poll_count, SPOOL_POLL_LIMIT) * sizeof(SpoolCall)) &&
           (!desk->current.head.type || append(records, &desk->current, sizeof(SpoolCall)));
}

static const SpoolChunk *chunk_at(const char *file, const SpoolCursor *cursor)
{
    return (const SpoolChunk *)(file + ((size_t)cursor->index + 1) * SPOOL_CHUNK_BYTES);
}

static void read_chunks(SpoolReader *reader, const char *file, bool last, SpoolRecords *records)
{
    /* Newest first: whatever a thread committed before the records that we see in its new chunk is
     * then seen too, in its old one. */
    for (size_t i = reader->open_chunks.count; i-- > 0;) {
        SpoolCursor *cursor = &reader->open_chunks.items[i];
        cursor->closed = chunk_at(file, cursor)->closed;
        cursor->committed_bytes = chunk_at(file, cursor)->committed_bytes;
    }
    size_t kept = 0;
    for (size_t i = 0; i < reader->open_chunks.count; i++) {
        SpoolCursor cursor = reader->open_chunks.items[i];
        const SpoolChunk *chunk = chunk_at(file, &cursor);
        bool sound = cursor.committed_bytes >= cursor.read_bytes &&
                     cursor.committed_bytes <= SPOOL_CHUNK_ROOM_BYTES &&
                     append(records, (const char *)chunk->records + cursor.read_bytes,
                            cursor.committed_bytes - cursor.read_bytes) &&
                     (!last || cursor.closed || append_desk(records, &chunk->desk));
        reader->damaged_chunks += !sound;
        cursor.read_bytes = cursor.committed_bytes;
        if (sound && !cursor.closed && !last)
            reader->open_chunks.items[kept++] = cursor;
    }
    reader->open_chunks.count = kept;
}

void spool_read(SpoolReader *reader, bool last, SpoolRecords *records)
{
    int descriptor = open(reader->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return;
    /* The header before the size, which is then at least what the header counts. */
    SpoolFile header = {0};
    struct stat status;
    bool readable = pread(descriptor, &header, sizeof header, 0) == sizeof header &&
                    header.magic == SPOOL_MAGIC && fstat(descriptor, &status) == 0 &&
                    status.st_size / SPOOL_CHUNK_BYTES > reader->known_chunks;
    size_t size_bytes = readable ? (size_t)status.st_size : 0;
    char *file =
        readable ? mmap(NULL, size_bytes, PROT_READ, MAP_SHARED, descriptor, 0) : MAP_FAILED;
    close(descriptor);
    if (file == MAP_FAILED) {
        /* A header of zeros is only a process that has not begun. */
        reader->damaged_chunks += last && (header.magic || reader->file.magic);
        return;
    }

    memcpy(&reader->file, &header, sizeof header);
    reader->file.name[sizeof header.name - 1] = '\0';
    size_t present = size_bytes / SPOOL_CHUNK_BYTES - 1, counted = header.chunk_count;
    if (last && counted > present)
        reader->damaged_chunks += (uint32_t)(counted - present);
    while (reader->known_chunks < MIN(counted, present))
        ARRAY_PUSH(reader->open_chunks, (SpoolCursor){.index = reader->known_chunks++});
    read_chunks(reader, file, last, records);
    munmap(file, size_bytes);
}

void spool_reader_free(SpoolReader *reader)
{
    free(reader->path);
    free(reader->open_chunks.items);
    *reader = (SpoolReader){0};
}
