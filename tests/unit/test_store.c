#include "support/unit.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "base/text.h"
#include "base/units.h"
#include "store/database.h"
#include "store/layout.h"
#include "store/reader.h"
#include "store/writer.h"
#include "support/sketch.h"

static char path[] = "/tmp/streamscope-store-XXXXXX";
static Trace trace, loaded;
static Error err;

static void add_launches(int count)
{
    for (int64_t i = 0; i < count; i++) {
        Id call = sketch_call(&trace, "cudaLaunchKernel", 41,
                              (CallForm){.kind = CALL_LAUNCH, .stream = SKETCH_LEGACY}, i * 100,
                              i * 100 + 10);
        sketch_op(&trace, "it's \"quoted\"", call, (OpForm){.grid = {4, 1, 1}}, i * 100 + 20,
                  i * 100 + 70);
    }
}

static int set_up(void **state)
{
    (void)state;
    memset(path + strlen(path) - 6, 'X', 6);
    close(mkstemp(path));
    sketch_init(&trace);
    add_launches(130);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    trace_free(&trace);
    trace_free(&loaded);
    return unlink(path);
}

static void change(const char *sql)
{
    assert_true(writer_save(&trace, path, true, &err));
    sqlite3 *db = database_open(path, SQLITE_OPEN_READWRITE, &err);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

TEST(every_table_comes_back)
{
    analysis_run(&trace);
    assert_true(writer_save(&trace, path, true, &err));
    assert_true(reader_load(&loaded, path, READ_ALL, NULL, &err));
    assert_int_equal(layout_count(), offsetof(Trace, arena) / sizeof(AnyTable));
    for (size_t i = 0; layout_at(i); i++)
        assert_int_equal(layout_table(&loaded, layout_at(i)->offset)->count,
                         layout_table(&trace, layout_at(i)->offset)->count);
    assert_int_equal(loaded.ops.rows[130].start_ns, 12920);
    assert_int_equal(loaded.ops.rows[130].end_ns, 12970);
    assert_int_equal(loaded.ops.rows[130].call, 130);
    assert_memory_equal(trace_op_form(&loaded, 130), trace_op_form(&trace, 130), sizeof(OpForm));
    assert_string_equal(trace_text(&loaded, trace_op_form(&loaded, 1)->name), "it's \"quoted\"");
}

TEST(a_live_trace_opens_as_of_its_last_commit)
{
    Writer *writer = writer_open(path, true, &err);
    assert_true(reader_load(&loaded, path, READ_ALL, NULL, &err));
    assert_int_equal(loaded.ops.count, 0);
    trace_free(&loaded);
    assert_true(writer_commit(writer, &trace, &err));
    add_launches(5);
    trace.streams.rows[1].priority = -3;
    assert_true(reader_load(&loaded, path, READ_ALL, NULL, &err));
    assert_int_equal(loaded.ops.count, 130);
    trace_free(&loaded);

    assert_true(writer_finish(writer, &trace, &err));
    writer_close(writer);
    assert_true(reader_load(&loaded, path, READ_ALL, NULL, &err));
    assert_int_equal(loaded.ops.count, 135);
    assert_int_equal(loaded.streams.rows[1].priority, -3);
}

TEST(a_finished_trace_keeps_no_byte_of_its_spools_folder)
{
    Writer *writer = writer_open(path, true, &err);
    trace_info(&trace)->spool = trace_intern_text(&trace, "/home/secret/spool");
    for (int commit = 0; commit < 3; commit++) {
        assert_true(writer_commit(writer, &trace, &err));
        for (uint64_t i = 0; i < 1000; i++)
            trace_intern_text(&trace, units_count(trace.texts.count).text);
    }
    trace_forget_spool(&trace);
    assert_true(writer_finish(writer, &trace, &err));
    writer_close(writer);
    static char bytes[1 << 20];
    int file = open(path, O_RDONLY);
    assert_in_range(read(file, bytes, sizeof bytes), 1, sizeof bytes - 1);
    close(file);
    assert_null(memmem(bytes, sizeof bytes, "secret", strlen("secret")));
}

TEST(a_brief_read_leaves_out_the_bulk)
{
    trace_intern_text(&trace, "a range's own name");
    analysis_run(&trace);
    Id site = trace_intern_site(&trace, &(Site){.line = 7});
    Id finding = TABLE_ADD(trace.results.findings, (Finding){.site = site});
    assert_true(writer_save(&trace, path, true, &err));
    assert_true(reader_load(&loaded, path, READ_BRIEF, NULL, &err));
    assert_int_equal(loaded.ops.count, 0);
    assert_int_equal(loaded.summary.overview.rows[1].end_ns, 12970);
    assert_int_equal(loaded.sites.rows[loaded.results.findings.rows[finding].site].line, 7);
    assert_string_equal(trace_text(&loaded, loaded.summary.totals.rows[1].name), "it's \"quoted\"");
    TABLE_EACH (text, loaded.texts)
        assert_string_not_equal(trace_text(&loaded, text), "a range's own name");
}

TEST(long_tables_come_back_whole_from_several_threads_or_as_a_sample)
{
    add_launches(70000);
    TABLE_ADD(trace.results.path, (PathPiece){.end_ns = 9, .op = 70130});
    TABLE_EACH (op, trace.ops)
        TABLE_ADD(trace.results.waits,
                  (Wait){.op = op, .cause = op % 10 ? CAUSE_STREAM_ORDER : CAUSE_EVENT});
    assert_true(writer_save(&trace, path, true, &err));
    assert_true(reader_load(&loaded, path, READ_WITHOUT_PATH, NULL, &err));
    assert_memory_equal(loaded.ops.rows, trace.ops.rows, 70131 * sizeof(Op));
    assert_int_equal(loaded.results.waits.count, 7013);
    assert_int_equal(loaded.results.waits.rows[7013].op, 70130);
    assert_int_equal(loaded.results.path.count, 0);
    assert_true(reader_add_path(&loaded, path, NULL, &err));
    assert_int_equal(loaded.results.path.rows[1].op, 70130);
    trace_free(&loaded);

    TraceSize size;
    assert_true(reader_preview(&loaded, path, &size, &err));
    assert_int_equal(size.ops, 70130);
    assert_int_equal(loaded.ops.count, PREVIEW_OPS);
    assert_int_equal(loaded.calls.count, PREVIEW_CALLS);
    assert_in_range(loaded.ops.rows[PREVIEW_OPS / 2].start_ns, 3490000, 3500000);
    assert_int_equal(loaded.ops.rows[9].call, 0);
    assert_string_equal(trace_text(&loaded, trace_op_form(&loaded, 9)->name), "it's \"quoted\"");
    trace_free(&loaded);

    assert_false(reader_load(&loaded, path, READ_ALL, &(Progress){.cancelled = true}, &err));
    assert_non_null(strstr(err.message, "cancelled"));
}

static bool remove_side_file(const char *suffix)
{
    Text name = {0};
    text_printf(&name, "%s%s", path, suffix);
    bool removed = unlink(name.bytes) == 0;
    text_free(&name);
    return removed;
}

static void commit_and_get_killed(void)
{
    if (fork() == 0) {
        Writer *writer = writer_open(path, true, &err);
        writer_commit(writer, &trace, &err);
        raise(SIGKILL);
    }
    wait(NULL);
}

TEST(a_killed_writers_log_is_not_applied_to_the_trace_that_replaces_its_own)
{
    commit_and_get_killed();
    add_launches(5);
    assert_true(writer_save(&trace, path, true, &err));
    assert_true(reader_load(&loaded, path, READ_ALL, NULL, &err));
    assert_int_equal(loaded.ops.count, 135);
}

TEST(a_killed_writers_trace_opens_with_or_without_its_side_files)
{
    commit_and_get_killed();
    static const char *const suffixes[] = {"-shm", "-wal", NULL};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        assert_true(reader_load(&loaded, path, READ_ALL, NULL, &err));
        assert_int_equal(loaded.ops.count, 130);
        trace_free(&loaded);
        assert_true(!suffixes[i] || remove_side_file(suffixes[i]));
    }
    assert_false(remove_side_file("-shm") || remove_side_file("-wal"));
}

TEST(a_commit_that_found_no_room_can_be_tried_again)
{
    Writer *writer = writer_open(path, true, &err);
    assert_true(writer_commit(writer, &trace, &err));
    add_launches(20000);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){300000, usual.rlim_max});
    bool committed = writer_commit(writer, &trace, &err);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(committed);
    assert_non_null(strstr(err.message, "File too large"));

    assert_true(writer_finish(writer, &trace, &err));
    writer_close(writer);
    assert_true(reader_load(&loaded, path, READ_ALL, NULL, &err));
    assert_memory_equal(loaded.ops.rows, trace.ops.rows, 20131 * sizeof(Op));
}

TEST(a_trace_that_sqlite_rewrote_reads_the_same)
{
    static const char *const rewrites[] = {
        "PRAGMA page_size = 512; VACUUM",
        "PRAGMA page_size = 65536; PRAGMA auto_vacuum = FULL; VACUUM", "PRAGMA journal_mode = WAL",
        "ALTER TABLE op_rows ADD COLUMN mine TEXT DEFAULT 'x'",
        "UPDATE op_rows SET start_ns = -start_ns; UPDATE op_rows SET start_ns = -start_ns"};
    add_launches(5000);
    for (int shift = 0; shift < 50; shift++) /* every size of integer */
        TABLE_ADD(trace.ops, (Op){((int64_t)1 << shift) - 1, (int64_t)1 << shift, 1, 0});
    for (size_t i = 0; i < COUNT_OF(rewrites); i++) {
        change(rewrites[i]);
        assert_true(reader_load(&loaded, path, READ_ALL, NULL, &err));
        assert_int_equal(loaded.ops.count, 5180);
        assert_memory_equal(loaded.ops.rows, trace.ops.rows, 5181 * sizeof(Op));
        trace_free(&loaded);
    }
}

TEST(damaged_pages_give_rows_in_range_or_a_message)
{
    change("PRAGMA page_size = 512; VACUUM");
    sqlite3 *db = database_open(path, SQLITE_OPEN_READONLY, &err);
    sqlite3_int64 root = 0;
    database_integer(db, "SELECT rootpage FROM sqlite_master WHERE name = 'op_rows'", &root);
    sqlite3_close(db);
    int file = open(path, O_RDWR), refusals = 0;
    off_t size_bytes = lseek(file, 0, SEEK_END);
    uint64_t seed = 1;
    for (int round = 0; round < 150; round++) {
        off_t at = round % 3
                       ? (root - 1) * 512 + (off_t)random_below(&seed, (uint64_t)size_bytes / 4)
                       : (root - 1) * 512 + (off_t)random_below(&seed, 20);
        char before, after = (char)random_below(&seed, 256);
        assert_int_equal(pread(file, &before, 1, at) + pwrite(file, &after, 1, at), 2);
        refusals += !reader_load(&loaded, path, READ_ALL, NULL, &err);
        TABLE_EACH (op, loaded.ops)
            assert_true(loaded.ops.rows[op].call <= loaded.calls.count);
        trace_free(&loaded);
        assert_int_equal(pwrite(file, &before, 1, at), 1);
    }
    close(file);
    assert_in_range(refusals, 10, 149);
}

TEST(a_file_cut_short_is_refused)
{
    assert_true(writer_save(&trace, path, true, &err));
    for (off_t size_bytes = 200000; size_bytes > 0; size_bytes /= 7) {
        assert_int_equal(truncate(path, size_bytes), 0);
        assert_false(reader_load(&loaded, path, READ_ALL, NULL, &err));
        assert_non_null(strstr(err.message, path));
    }
}

TEST(an_existing_file_is_kept)
{
    assert_false(writer_save(&trace, path, false, &err));
    assert_non_null(strstr(err.message, "already exists"));
}

TEST(damage_is_named)
{
    static const char *const cases[][2] = {
        {"PRAGMA user_version = 99", "format 99 is newer"},
        {"PRAGMA application_id = 0", "not a streamscope trace"},
        {"UPDATE op_rows SET duration_ns = -1 WHERE id = 7",
         "row 7 of op_rows has an impossible duration_ns"},
        {"UPDATE op_rows SET call_id = 131", "impossible call_id"},
        {"DELETE FROM call_rows WHERE id = 3", "row 3 of call_rows has an impossible id"},
        {"UPDATE stream_rows SET kind = 'odd'", "impossible kind"},
        {"UPDATE call_forms SET access_count = 9", "accesses that are not there"},
        {"INSERT INTO frame_rows (caller_id) VALUES (1)", "a call stack loops"},
        {"DELETE FROM info", "one row"},
        {"UPDATE op_rows SET start_ns = 'soon' WHERE id = 9",
         "row 9 of op_rows has an impossible start_ns"},
        {"UPDATE op_rows SET id = 2000000000 WHERE id = 130", "table op_rows cannot be read"},
        {"ALTER TABLE call_rows RENAME COLUMN form_id TO other", "no such column: form_id"},
        {"CREATE TABLE x AS SELECT * FROM texts; DROP TABLE texts; CREATE TABLE texts AS SELECT * "
         "FROM x",
         "table texts has lost its key"},
        {"UPDATE texts SET text = hex(zeroblob(9999));"
         "INSERT INTO note_rows (text_id) SELECT 1 FROM op_rows, call_rows",
         "MiB of notes"},
        {"DROP TABLE fault_rows; CREATE VIEW fault_rows AS WITH RECURSIVE n(id) AS"
         " (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id FROM n",
         "table fault_rows"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        change(cases[i][0]);
        assert_false(reader_load(&loaded, path, READ_ALL, NULL, &err));
        if (!strstr(err.message, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], err.message);
    }
}

int main(void)
{
#define WITH_FILE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        WITH_FILE(every_table_comes_back),
        WITH_FILE(a_live_trace_opens_as_of_its_last_commit),
        WITH_FILE(a_finished_trace_keeps_no_byte_of_its_spools_folder),
        WITH_FILE(a_brief_read_leaves_out_the_bulk),
        WITH_FILE(long_tables_come_back_whole_from_several_threads_or_as_a_sample),
        WITH_FILE(a_killed_writers_trace_opens_with_or_without_its_side_files),
        WITH_FILE(a_killed_writers_log_is_not_applied_to_the_trace_that_replaces_its_own),
        WITH_FILE(a_commit_that_found_no_room_can_be_tried_again),
        WITH_FILE(a_trace_that_sqlite_rewrote_reads_the_same),
        WITH_FILE(damaged_pages_give_rows_in_range_or_a_message),
        WITH_FILE(a_file_cut_short_is_refused),
        WITH_FILE(an_existing_file_is_kept),
        WITH_FILE(damage_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
