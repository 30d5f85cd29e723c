/* The spool's writer against its reader, and the reader against files that are cut or damaged. */
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/record/folder.h"
#include "spool/reader.h"
#include "support/spools.h"
#include "support/unit.h"

enum { THREADS = 4, MANY = 30000 /* ops: over four chunks */ };

static Folder folder;
static SpoolFile *file;
static SpoolReader reader;
static SpoolRecords records;

static void start_reading(void)
{
    Text path = {0};
    text_printf(&path, "%s/%d-0" SPOOL_SUFFIX, folder.path, getpid());
    spool_reader_free(&reader);
    reader.path = path.bytes;
    records.count = 0;
}

static int set_up(void **state)
{
    (void)state;
    Error err;
    assert_true(folder_create(&folder, NULL, &err));
    file = spool_open(folder.path, spool_care);
    start_reading();
    return !file;
}

static int tear_down(void **state)
{
    (void)state;
    spool_forget();
    folder_close(&folder, false);
    return 0;
}

/* Ops are numbered from 1 by their correlation ids. */
static void *write_many(void *lane)
{
    for (uint32_t i = 1; i <= MANY; i++)
        spool_write(lane, SPOOL_OP, &(SpoolOp){.correlation = i}, sizeof(SpoolOp), NULL, 0);
    return NULL;
}

/* Of those that were read, which must run from 1 with no gap. */
static uint32_t count_ops(uint32_t tid)
{
    uint32_t count = 0;
    for (size_t at = 0; at < records.count; at += sizeof(SpoolOp) / 8) {
        const SpoolOp *op = (const SpoolOp *)&records.items[at];
        if (op->head.tid == tid)
            assert_int_equal(op->correlation, ++count);
    }
    return count;
}

TEST(a_record_is_read_once_with_its_head_and_tail)
{
    SpoolLane lane = {.tid = 5};
    assert_true(
        spool_write(&lane, SPOOL_TEXT, &(SpoolText){.key = 9}, sizeof(SpoolText), "abc", 4));
    assert_true(spool_write_for(&lane, 6, SPOOL_OP, &(SpoolOp){.correlation = 1}, sizeof(SpoolOp)));
    spool_read(&reader, false, &records);
    spool_read(&reader, true, &records);
    assert_int_equal(records.count * 8, 24 + sizeof(SpoolOp));
    const SpoolText *text = (const SpoolText *)records.items;
    assert_memory_equal(&text->head, (&(SpoolHead){SPOOL_TEXT, 24, 5}), sizeof text->head);
    assert_int_equal(text->key, 9);
    assert_string_equal(text->text, "abc");
    assert_int_equal(((const SpoolHead *)&records.items[3])->tid, 6);
    assert_int_equal(reader.file.pid, getpid());
}

TEST(threads_keep_their_order_while_the_reader_follows)
{
    pthread_t threads[THREADS];
    SpoolLane lanes[THREADS];
    for (uint32_t i = 0; i < THREADS; i++) {
        lanes[i] = (SpoolLane){.tid = i};
        pthread_create(&threads[i], NULL, write_many, &lanes[i]);
    }
    for (int i = 0; i < THREADS; i++)
        while (pthread_tryjoin_np(threads[i], NULL) != 0)
            spool_read(&reader, false, &records);
    spool_read(&reader, true, &records);
    for (uint32_t i = 0; i < THREADS; i++)
        assert_int_equal(count_ops(i), MANY);
    assert_int_equal(reader.damaged_chunks + reader.file.lost_records, 0);
}

TEST(the_desk_follows_its_lane_and_is_read_last_and_once)
{
    SpoolLane lane = {0};
    SpoolDesk *desk = spool_desk(&lane);
    desk->current = (SpoolCall){.head = {SPOOL_CALL, sizeof(SpoolCall), 0}, .correlation = 2};
    desk->polls[desk->poll_count++] = (SpoolCall){.head = desk->current.head, .correlation = 1};
    write_many(&lane);
    spool_read(&reader, false, &records);
    assert_int_equal(count_ops(0), MANY);
    records.count = 0;
    spool_read(&reader, true, &records);
    assert_int_equal(records.count * 8, 2 * sizeof(SpoolCall));
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(((const SpoolCall *)records.items)[i].correlation, i + 1);
}

TEST(what_cannot_be_written_is_counted)
{
    static const char huge[UINT16_MAX];
    SpoolLane lane = {0};
    assert_false(
        spool_write(&lane, SPOOL_TEXT, &(SpoolText){0}, sizeof(SpoolText), huge, sizeof huge));
    assert_int_equal(file->lost_records, 1);

    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){3 * SPOOL_CHUNK_BYTES, before.rlim_max});
    write_many(&lane);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_null(spool_desk(&(SpoolLane){0})); /* a gap could hide a sync, so it stays stopped */
    spool_read(&reader, true, &records);
    assert_int_equal(count_ops(0), 2 * (SPOOL_CHUNK_ROOM_BYTES / sizeof(SpoolOp)));
    assert_int_equal(count_ops(0) + reader.file.lost_records, MANY + 1);
    assert_int_equal(reader.file.failure, EFBIG);
}

TEST(a_truncated_file_keeps_its_whole_chunks_and_says_so)
{
    write_many(&(SpoolLane){0});
    const off_t sizes[] = {3 * SPOOL_CHUNK_BYTES + 1, 3 * SPOOL_CHUNK_BYTES - 1, SPOOL_CHUNK_BYTES,
                           sizeof(SpoolFile), 9};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        start_reading();
        assert_int_equal(truncate(reader.path, sizes[i]), 0);
        spool_read(&reader, true, &records);
        size_t chunks = (size_t)MAX(sizes[i] / SPOOL_CHUNK_BYTES - 1, 0);
        assert_int_equal(count_ops(0), chunks * (SPOOL_CHUNK_ROOM_BYTES / sizeof(SpoolOp)));
        assert_true(reader.damaged_chunks > 0);
    }
}

TEST(a_file_that_is_not_begun_is_no_damage)
{
    file->magic = 0;
    spool_read(&reader, true, &records);
    assert_int_equal(truncate(reader.path, 0), 0);
    spool_read(&reader, true, &records);
    assert_int_equal(reader.damaged_chunks + records.count, 0);
}

TEST(a_bad_record_costs_the_rest_of_its_chunk_alone)
{
    typedef union {
        SpoolHead head;
        SpoolCall call;
        SpoolStack stack;
        SpoolOpForm form;
        SpoolStream stream;
        SpoolRange range;
        SpoolPages pages;
    } Any;
    enum { SIZE = sizeof(Any) };
    const Any bad[] = {
        {.head = {0, SIZE, 0}},
        {.head = {SPOOL_TYPE_COUNT, SIZE, 0}},
        {.head = {SPOOL_OP, 0, 0}},
        {.head = {SPOOL_OP, sizeof(SpoolOp) - 8, 0}},
        {.head = {SPOOL_OP, sizeof(SpoolOp) + 4, 0}},
        {.head = {SPOOL_OP, 8000, 0}},
        {.head = {SPOOL_TEXT, sizeof(SpoolText), 0}},
        {.call = {{SPOOL_CALL, SIZE, 0}, .kind = UINT16_MAX}},
        {.call = {{SPOOL_CALL, SIZE, 0}, .access_count = 1}},
        {.call = {{SPOOL_CALL, SIZE, 0}, .pointer_count = 3}},
        {.stack = {{SPOOL_STACK, SIZE, 0}, .native_count = 9}},
        {.stack = {{SPOOL_STACK, SIZE, 0}, .python_count = 3}},
        {.form = {{SPOOL_OP_FORM, SIZE, 0}, .src_memory = UINT8_MAX}},
        {.stream = {{SPOOL_STREAM, SIZE, 0}, .kind = UINT32_MAX}},
        {.range = {{SPOOL_RANGE, SIZE, 0}, .kind = UINT32_MAX}},
        {.pages = {{SPOOL_PAGES, SIZE, 0}, .direction = UINT16_MAX}},
    };
    for (uint32_t i = 0; i < COUNT_OF(bad); i++) {
        SpoolLane lane = {.tid = i};
        spool_write(&lane, SPOOL_OP, &(SpoolOp){.correlation = 1}, sizeof(SpoolOp), NULL, 0);
        spool_write(&lane, SPOOL_OP, &bad[i], SIZE, NULL, 0);
        spool_write(&lane, SPOOL_OP, &(SpoolOp){.correlation = 2}, sizeof(SpoolOp), NULL, 0);
        memcpy((char *)lane.chunk->records + sizeof(SpoolOp), &bad[i].head, sizeof(SpoolHead));
        spool_read(&reader, false, &records);
        assert_int_equal(count_ops(i), 1);
        assert_int_equal(reader.damaged_chunks, i + 1);
    }
}

TEST(a_count_that_runs_backwards_or_past_the_chunk_is_damage)
{
    SpoolLane lanes[2] = {0};
    spools_write_launch(&lanes[0], 1);
    spools_write_launch(&lanes[1], 2);
    spool_read(&reader, false, &records);
    size_t count = records.count;
    lanes[0].chunk->committed_bytes = 8;
    lanes[1].chunk->committed_bytes = UINT32_MAX;
    spool_read(&reader, true, &records);
    assert_int_equal(records.count, count);
    assert_int_equal(reader.damaged_chunks, 2);
}

TEST(the_window_opens_once_and_closes_once_for_all_who_map_it)
{
    SpoolControl *control = folder.control, *other = control_map(folder.path, false);
    assert_false(control_is_open(other));
    assert_true(control_open_window(control));
    assert_false(control_open_window(other));
    assert_true(control_is_open(other));
    assert_false(control_covers(other, other->opened_ns - 1));
    assert_true(control_covers(other, other->opened_ns));
    assert_true(control_close_window(other));
    assert_false(control_close_window(control) || control_open_window(control) ||
                 control_is_open(control));
    assert_false(control_covers(control, control->closed_ns));
    control_unmap(other);
}

int main(void)
{
#define WITH_SPOOL(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        WITH_SPOOL(a_record_is_read_once_with_its_head_and_tail),
        WITH_SPOOL(threads_keep_their_order_while_the_reader_follows),
        WITH_SPOOL(the_desk_follows_its_lane_and_is_read_last_and_once),
        WITH_SPOOL(what_cannot_be_written_is_counted),
        WITH_SPOOL(a_truncated_file_keeps_its_whole_chunks_and_says_so),
        WITH_SPOOL(a_file_that_is_not_begun_is_no_damage),
        WITH_SPOOL(a_bad_record_costs_the_rest_of_its_chunk_alone),
        WITH_SPOOL(a_count_that_runs_backwards_or_past_the_chunk_is_damage),
        WITH_SPOOL(the_window_opens_once_and_closes_once_for_all_who_map_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
