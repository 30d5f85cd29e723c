#include "formats/kineto/events.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/memory.h"
#include "base/units.h"
#include "formats/kineto/chunks.h"
#include "trace/trace.h"

enum {
    NESTING_LIMIT = 128,
    /* yajl reads an unfinished token again with each chunk, which takes quadratic time. */
    TOKEN_LIMIT_BYTES = 16 << 20,
    KEY_SLOTS = 128,
};

/* What the object or array being read is. */
typedef enum {
    IN_FILE,
    IN_TOP,
    IN_EVENTS,
    IN_EVENT,
    IN_ARGUMENTS,
    IN_DEVICES,
    IN_DEVICE,
    IN_SHAPE,
    IN_OWN_EXPORT,
    IN_OTHER,
} Place;

typedef struct {
    Place place;
    const char *name;
    Field field;
    Place opens; /* if its value is an object or an array */
} Key;

static const Key keys[] = {
    {IN_TOP, "traceEvents", .opens = IN_EVENTS},
    {IN_TOP, "deviceProperties", .opens = IN_DEVICES},
    {IN_TOP, "computeProperties", .opens = IN_DEVICES},
    {IN_TOP, "baseTimeNanoseconds", .field = FIELD_BASE_TIME},
    {IN_TOP, "streamscope", .opens = IN_OWN_EXPORT},
    {IN_EVENT, "ph", .field = FIELD_PHASE},
    {IN_EVENT, "cat", .field = FIELD_CATEGORY},
    {IN_EVENT, "name", .field = FIELD_NAME},
    {IN_EVENT, "ts", .field = FIELD_START},
    {IN_EVENT, "dur", .field = FIELD_DURATION},
    {IN_EVENT, "pid", .field = FIELD_PID},
    {IN_EVENT, "tid", .field = FIELD_TID},
    {IN_EVENT, "args", .opens = IN_ARGUMENTS},
    {IN_ARGUMENTS, "name", .field = FIELD_ARGUMENT_NAME},
    {IN_ARGUMENTS, "device", .field = FIELD_DEVICE},
    {IN_ARGUMENTS, "context", .field = FIELD_CONTEXT},
    {IN_ARGUMENTS, "stream", .field = FIELD_STREAM},
    {IN_ARGUMENTS, "correlation", .field = FIELD_CORRELATION},
    {IN_ARGUMENTS, "bytes", .field = FIELD_BYTES},
    {IN_ARGUMENTS, "registers per thread", .field = FIELD_REGISTERS},
    {IN_ARGUMENTS, "shared memory", .field = FIELD_SHARED_BYTES},
    {IN_ARGUMENTS, "graph node id", .field = FIELD_GRAPH_NODE},
    {IN_ARGUMENTS, "grid", FIELD_GRID, IN_SHAPE},
    {IN_ARGUMENTS, "block", FIELD_BLOCK, IN_SHAPE},
    {IN_ARGUMENTS, "wait_on_cuda_event_id", .field = FIELD_EVENT},
    {IN_ARGUMENTS, "wait_on_stream", .field = FIELD_RECORD_STREAM},
    {IN_ARGUMENTS, "wait_on_cuda_event_record_corr_id", .field = FIELD_RECORD_CORRELATION},
    {IN_DEVICE, "id", .field = FIELD_DEVICE},
    {IN_DEVICE, "name", .field = FIELD_NAME},
    {IN_DEVICE, "numSms", .field = FIELD_SM_COUNT},
    {IN_DEVICE, "maxThreadsPerMultiprocessor", .field = FIELD_THREADS_PER_SM},
    {IN_DEVICE, "regsPerMultiprocessor", .field = FIELD_REGISTERS},
    {IN_DEVICE, "sharedMemPerMultiprocessor", .field = FIELD_SHARED_BYTES},
};

typedef struct {
    EventReader *reader;
    Record record;
    Place places[NESTING_LIMIT + 1];
    int depth;
    Field field; /* that the next value fills */
    Place opens; /* what the next value is, if it is an object or an array */
    int axes_left;
    bool has_events;
    bool is_own_export;
    bool advanced; /* past a token, in this chunk */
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
static bool is_same(const char *name, const unsigned char *bytes, size_t length)
{
    while (length > 0 && name[length - 1] == (char)bytes[length - 1])
        length--;
    return length == 0;
}

static int on_key(void *context, const unsigned char *bytes, size_t length)
{
    Parser *parser = context;
    Place place = parser->places[parser->depth];
    parser->field = FIELD_NONE;
    parser->opens = IN_FILE;
    if (length == 0 || place == IN_OTHER)
        return true;
    for (size_t slot = slot_of(place, (const char *)bytes, length); parser->slots[slot].key;
         slot = (slot + 1) % KEY_SLOTS) {
        const Key *key = parser->slots[slot].key;
        if (parser->slots[slot].length == length && key->place == place &&
            is_same(key->name, bytes, length)) {
            parser->field = key->field;
            parser->opens = key->opens;
            break;
        }
    }
    return true;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Returns false once there are 19. */
static bool add_digit(uint64_t *digits, char digit)
{
    if (*digits >= 1000000000000000000)
        return false;
    *digits = *digits * 10 + (uint64_t)(digit - '0');
    return true;
}

/* The number times 10 to the power `decimals`. It goes digit by digit because times have 19 of
 * them, which is more than a double keeps. */
static bool parse_scaled(const char *text, size_t length, int decimals, int64_t *value)
{
    const char *at = text, *end = text + length;
    bool negative = at < end && *at == '-';
    uint64_t digits = 0;
    int scale = decimals;
    for (at += negative; at < end && is_digit(*at); at++)
        scale += !add_digit(&digits, *at);
    if (at < end && *at == '.')
        for (at++; at < end && is_digit(*at); at++)
            scale -= add_digit(&digits, *at);
    if (at < end && *at != 'e' && *at != 'E')
        return false;
    if (at < end) {
        char exponent[6] = "";
        memcpy(exponent, at + 1, MIN((size_t)(end - at - 1), sizeof exponent - 1));
        scale += (int)strtol(exponent, NULL, 10);
    }
    for (; scale < 0 && digits; scale++)
        digits = (digits + (scale == -1 ? 5 : 0)) / 10;
    for (; scale > 0 && digits; scale--)
        if (__builtin_mul_overflow(digits, 10, &digits))
            return false;
    if (length == 0 || digits > INT64_MAX)
        return false;
    *value = negative ? -(int64_t)digits : (int64_t)digits;
    return true;
}

static int on_number(void *context, const char *text, size_t length)
{
    Parser *parser = context;
    Field field = parser->field;
    parser->advanced = true;
    if (field < FIELD_START)
        return true;
    int decimals = field == FIELD_START || field == FIELD_DURATION ? 3 : 0;
    if (field == FIELD_BASE_TIME)
        parse_scaled(text, length, 0, &parser->reader->base_time_ns);
    else if (parse_scaled(text, length, decimals, &parser->record.numbers[field]))
        parser->record.present |= (uint64_t)1 << field;
    bool has_next_axis = parser->places[parser->depth] == IN_SHAPE && --parser->axes_left > 0;
    parser->field = has_next_axis ? field + 1 : FIELD_NONE;
    return true;
}

static int on_string(void *context, const unsigned char *bytes, size_t length)
{
    Parser *parser = context;
    Field field = parser->field;
    if (field == FIELD_NONE || field >= FIELD_START) /* old files quote some numbers */
        return on_number(context, (const char *)bytes, length);
    /* Half of all events are flows, which repeat what the correlation ids say. */
    if (field == FIELD_PHASE && length > 0 && bytes[0] != 'X' && bytes[0] != 'M') {
        parser->places[parser->depth] = IN_OTHER;
        return true;
    }
    Text *text = &parser->record.texts[field];
    text->length = 0;
    text_add_bytes(text, (const char *)bytes, MIN(length, TRACE_TEXT_LIMIT_BYTES));
    parser->record.present |= (uint64_t)1 << field;
    return true;
}

static int enter(Parser *parser, Place place)
{
    parser->advanced = true;
    if (parser->depth == NESTING_LIMIT)
        return false;
    parser->places[++parser->depth] = place;
    parser->has_events |= place == IN_EVENTS;
    if (place == IN_EVENT || place == IN_DEVICE)
        parser->record.present = 0;
    if (place == IN_SHAPE)
        parser->axes_left = 3;
    else
        parser->field = FIELD_NONE;
    parser->opens = IN_FILE;
    return true;
}

static int on_object(void *context)
{
    Parser *parser = context;
    switch (parser->places[parser->depth]) {
    case IN_FILE:
        return enter(parser, IN_TOP);
    case IN_EVENTS:
        return enter(parser, IN_EVENT);
    case IN_DEVICES:
        return enter(parser, IN_DEVICE);
    default:
        parser->is_own_export |= parser->opens == IN_OWN_EXPORT;
        return enter(parser, parser->opens == IN_ARGUMENTS ? IN_ARGUMENTS : IN_OTHER);
    }
}

static int on_array(void *context)
{
    Parser *parser = context;
    if (parser->depth == 0) /* the first versions wrote the events alone */
        return enter(parser, IN_EVENTS);
    bool known = parser->opens != IN_FILE && parser->opens != IN_ARGUMENTS;
    return enter(parser, known ? parser->opens : IN_OTHER);
}

static int on_end(void *context)
{
    Parser *parser = context;
    Place place = parser->places[parser->depth--];
    parser->field = FIELD_NONE;
    parser->opens = IN_FILE;
    if (place == IN_EVENT)
        parser->reader->take_event(parser->reader->user, &parser->record);
    else if (place == IN_DEVICE)
        parser->reader->take_device(parser->reader->user, &parser->record);
    return true;
}

static bool refuse_syntax(yajl_handle yajl, const char *path, uint64_t offset, Error *err)
{
    char *cause = (char *)yajl_get_error(yajl, false, NULL, 0);
    error_set(err, "%s is not valid JSON near byte %s (%.*s); export it from the profiler again",
              path, units_count(offset + yajl_get_bytes_consumed(yajl)).text,
              (int)strcspn(cause, ".\n"), cause);
    yajl_free_error(yajl, (unsigned char *)cause);
    return false;
}

static bool parse_chunks(Parser *parser, yajl_handle yajl, Chunks *chunks, const char *path,
                         Error *err)
{
    uint64_t offset = 0, token_bytes = 0;
    const char *bytes;
    size_t length;
    for (; chunks_next(chunks, &bytes, &length, err); offset += length) {
        if (length == 0)
            return yajl_complete_parse(yajl) == yajl_status_ok ||
                   error_set(err, "%s is cut short: its JSON ends after %s bytes; copy it again",
                             path, units_count(offset).text);
        size_t mark = offset == 0 && length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        parser->advanced = false;
        yajl_status status = yajl_parse(yajl, (const unsigned char *)bytes + mark, length - mark);
        if (status == yajl_status_client_canceled)
            return error_set(err, "%s is not a trace: its JSON nests deeper than %d levels", path,
                             NESTING_LIMIT);
        if (status != yajl_status_ok)
            return refuse_syntax(yajl, path, offset + mark, err);
        token_bytes = parser->advanced ? 0 : token_bytes + length;
        if (token_bytes > TOKEN_LIMIT_BYTES)
            return error_set(err, "%s is not a trace: it has a JSON value of over %s", path,
                             units_size(TOKEN_LIMIT_BYTES).text);
    }
    return false;
}

bool events_read(EventReader *reader, const char *path, Progress *progress, Error *err)
{
    static const yajl_callbacks callbacks = {.yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_end,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_end};
    Chunks *chunks = chunks_open(path, progress, err);
    if (!chunks)
        return false;
    Parser parser = {.reader = reader};
    index_keys(&parser);
    yajl_handle yajl = yajl_alloc(&callbacks, NULL, &parser);
    yajl_config(yajl, yajl_dont_validate_strings, 1); /* the profiler copies names as they are */
    bool ok = parse_chunks(&parser, yajl, chunks, path, err);
    if (ok && !parser.has_events)
        ok = error_set(err, "%s is JSON, but not a PyTorch trace: it has no traceEvents", path);
    else if (ok && parser.is_own_export)
        ok = error_set(err, "%s was exported for Perfetto; open the trace that it came from", path);
    yajl_free(yajl);
    chunks_close(chunks);
    for (size_t i = 0; i < COUNT_OF(parser.record.texts); i++)
        text_free(&parser.record.texts[i]);
    return ok;
}
