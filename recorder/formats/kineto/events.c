#include "formats/kineto/events.h"

#include <string.h>

#include "formats/kineto/scanner.h"
#include "trace/trace.h"

enum { KEY_SLOTS = 128 };

/* The object that a key belongs to. */
typedef enum { IN_TOP, IN_EVENT, IN_ARGUMENTS, IN_DEVICE } Place;

typedef struct {
    const char *name;
    Place place;
    Field field;
} Key;

static const Key keys[] = {
    {"traceEvents", IN_TOP, FIELD_EVENTS},
    {"deviceProperties", IN_TOP, FIELD_DEVICES},
    {"computeProperties", IN_TOP, FIELD_DEVICES},
    {"baseTimeNanoseconds", IN_TOP, FIELD_BASE_TIME},
    {"streamscope", IN_TOP, FIELD_OWN_EXPORT},
    {"ph", IN_EVENT, FIELD_PHASE},
    {"cat", IN_EVENT, FIELD_CATEGORY},
    {"name", IN_EVENT, FIELD_NAME},
    {"ts", IN_EVENT, FIELD_START},
    {"dur", IN_EVENT, FIELD_DURATION},
    {"pid", IN_EVENT, FIELD_PID},
    {"tid", IN_EVENT, FIELD_TID},
    {"args", IN_EVENT, FIELD_ARGUMENTS},
    {"name", IN_ARGUMENTS, FIELD_ARGUMENT_NAME},
    {"Call stack", IN_ARGUMENTS, FIELD_CALL_STACK},
    {"device", IN_ARGUMENTS, FIELD_DEVICE},
    {"context", IN_ARGUMENTS, FIELD_CONTEXT},
    {"stream", IN_ARGUMENTS, FIELD_STREAM},
    {"correlation", IN_ARGUMENTS, FIELD_CORRELATION},
    {"bytes", IN_ARGUMENTS, FIELD_BYTES},
    {"registers per thread", IN_ARGUMENTS, FIELD_REGISTERS},
    {"shared memory", IN_ARGUMENTS, FIELD_SHARED_BYTES},
    {"graph node id", IN_ARGUMENTS, FIELD_GRAPH_NODE},
    {"grid", IN_ARGUMENTS, FIELD_GRID},
    {"block", IN_ARGUMENTS, FIELD_BLOCK},
    {"wait_on_cuda_event_id", IN_ARGUMENTS, FIELD_EVENT},
    {"wait_on_stream", IN_ARGUMENTS, FIELD_RECORD_STREAM},
    {"wait_on_cuda_event_record_corr_id", IN_ARGUMENTS, FIELD_RECORD_CORRELATION},
    {"id", IN_DEVICE, FIELD_DEVICE},
    {"name", IN_DEVICE, FIELD_NAME},
    {"numSms", IN_DEVICE, FIELD_SM_COUNT},
    {"maxThreadsPerMultiprocessor", IN_DEVICE, FIELD_THREADS_PER_SM},
    {"regsPerMultiprocessor", IN_DEVICE, FIELD_REGISTERS},
    {"sharedMemPerMultiprocessor", IN_DEVICE, FIELD_SHARED_BYTES},
};

typedef struct {
    EventReader *reader;
    Scanner scanner;
    Record record;
    bool has_events;
    bool is_own_export;
    struct {
        const Key *key;
        size_t length;
    } slots[KEY_SLOTS];
} Parser;

static size_t slot_of(Place place, const char *name, size_t length)
{
    return (place * 11 + length * 17 + (size_t)(unsigned char)name[0] * 3) % KEY_SLOTS;
}

static void index_keys(Parser *parser)
{
    for (const Key *key = keys; key < keys + COUNT_OF(keys); key++) {
        size_t slot = slot_of(key->place, key->name, strlen(key->name));
        while (parser->slots[slot].key)
            slot = (slot + 1) % KEY_SLOTS;
        parser->slots[slot].key = key;
        parser->slots[slot].length = strlen(key->name);
    }
}

/* Most keys have two or three letters, for which calling memcmp() costs more than this. */
static bool is_same(const char *name, const char *bytes, size_t length)
{
    while (length > 0 && name[length - 1] == bytes[length - 1])
        length--;
    return length == 0;
}

static Field field_of(const Parser *parser, Place place, Token name)
{
    for (size_t slot = slot_of(place, name.bytes, name.length); parser->slots[slot].key;
         slot = (slot + 1) % KEY_SLOTS) {
        const Key *key = parser->slots[slot].key;
        if (parser->slots[slot].length == name.length && key->place == place &&
            is_same(key->name, name.bytes, name.length))
            return key->field;
    }
    return FIELD_NONE;
}

/* Old files put some numbers in quotes. */
static void read_scalar(Parser *parser, Field field)
{
    Record *record = &parser->record;
    Token token = scanner_value(&parser->scanner);
    bool is_time = field == FIELD_START || field == FIELD_DURATION, present = false;
    if (field >= FIELD_START)
        present = token_number(token, is_time ? 3 : 0, &record->numbers[field]);
    else if (field != FIELD_NONE && (present = token.quoted))
        token_text(token, TRACE_TEXT_LIMIT_BYTES, &record->texts[field]);
    record->present |= (uint64_t)present << field;
}

static void read_members(Parser *parser, Place place)
{
    Scanner *scanner = &parser->scanner;
    bool wanted = true;
    for (Token key; scanner_next_key(scanner, &key);) {
        Field field = wanted ? field_of(parser, place, key) : FIELD_NONE;
        if (field == FIELD_ARGUMENTS && scanner_enter(scanner, '{')) {
            read_members(parser, IN_ARGUMENTS);
        } else if ((field == FIELD_GRID || field == FIELD_BLOCK) && scanner_enter(scanner, '[')) {
            for (size_t axis = 0; scanner_next_item(scanner); axis++)
                read_scalar(parser, axis < 3 ? field + (Field)axis : FIELD_NONE);
        } else {
            read_scalar(parser, field);
        }
        /* Half of all events are flows, which repeat what the correlation ids say. */
        if (field == FIELD_PHASE) {
            char phase = record_text(&parser->record, FIELD_PHASE)[0];
            wanted = phase == 'X' || phase == 'M';
        }
    }
}

static void read_records(Parser *parser, Place place, void (*take)(void *, const Record *))
{
    parser->has_events |= place == IN_EVENT;
    while (scanner_next_item(&parser->scanner)) {
        if (scanner_enter(&parser->scanner, '{')) {
            parser->record.present = 0;
            read_members(parser, place);
            take(parser->reader->user, &parser->record);
        } else {
            scanner_value(&parser->scanner);
        }
    }
}

static void read_top(Parser *parser)
{
    Scanner *scanner = &parser->scanner;
    EventReader *reader = parser->reader;
    for (Token key; scanner_next_key(scanner, &key);) {
        Field field = field_of(parser, IN_TOP, key);
        parser->is_own_export |= field == FIELD_OWN_EXPORT;
        if (field == FIELD_EVENTS && scanner_enter(scanner, '['))
            read_records(parser, IN_EVENT, reader->take_event);
        else if (field == FIELD_DEVICES && scanner_enter(scanner, '['))
            read_records(parser, IN_DEVICE, reader->take_device);
        else if (field == FIELD_BASE_TIME)
            token_number(scanner_value(scanner), 0, &reader->base_time_ns);
        else
            scanner_value(scanner);
    }
}

bool events_read(EventReader *reader, const char *path, Progress *progress, Error *err)
{
    Parser parser = {.reader = reader};
    if (!scanner_open(&parser.scanner, path, progress, err))
        return false;
    index_keys(&parser);
    if (scanner_enter(&parser.scanner, '{'))
        read_top(&parser);
    else if (scanner_enter(&parser.scanner, '[')) /* the first versions wrote the events alone */
        read_records(&parser, IN_EVENT, reader->take_event);
    for (size_t i = 0; i < COUNT_OF(parser.record.texts); i++)
        text_free(&parser.record.texts[i]);
    if (!scanner_close(&parser.scanner))
        return false;
    if (parser.is_own_export)
        return error_set(err, "%s was exported for Perfetto; open the trace that it came from",
                         path);
    return parser.has_events ||
           error_set(err, "%s is JSON, but not a PyTorch trace: it has no traceEvents", path);
}
