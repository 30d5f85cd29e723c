#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "inject/watch/uploads.h"
#include "support/unit.h"

enum { BLOCK_BYTES = 1 << 16, THREADS = 4, ROUNDS = 2000 };

static uint8_t *block;
static struct {
    unsigned count;
    uint32_t correlation;
    uint64_t offset;
} seen;

static void note(uint32_t correlation, uint64_t address)
{
    seen.count++;
    seen.correlation = correlation;
    seen.offset = address - (uint64_t)block;
}

static int pin(void **state)
{
    (void)state;
    block = mmap(NULL, BLOCK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    seen.count = 0;
    uploads_start(note);
    uploads_pinned((uint64_t)block, BLOCK_BYTES, false);
    return 0;
}

static int unpin(void **state)
{
    (void)state;
    uploads_unpinning_all();
    return munmap(block, BLOCK_BYTES);
}

static void upload(uint64_t offset, uint64_t size_bytes, uint64_t stream, uint32_t correlation)
{
    uploads_watch(&(Upload){.address = (uint64_t)block + offset,
                            .width_bytes = size_bytes,
                            .height = 1,
                            .depth = 1,
                            .stream = stream,
                            .correlation = correlation});
}

TEST(a_refill_is_reported_once_at_the_next_call)
{
    upload(100, 4000, 1, 7);
    uploads_poll(false);
    assert_int_equal(seen.count, 0);
    block[4099] = 1;
    uploads_poll(false);
    uploads_poll(true);
    assert_int_equal(seen.count, 1);
    assert_int_equal(seen.correlation, 7);
    assert_int_equal(seen.offset, 4099);
}

TEST(a_sync_checks_older_uploads_too)
{
    for (uint32_t i = 0; i < 32; i++)
        upload(i * 1024, 1024, i, i);
    memset(block + 5 * 1024, 1, 1024);
    uploads_poll(true);
    assert_int_equal(seen.count, 1);
    assert_int_equal(seen.correlation, 5);
}

TEST(a_refill_after_its_own_streams_sync_is_not_reported)
{
    upload(0, 1024, 1, 1);
    upload(0, 1024, 2, 2);
    uploads_drained(0, 2);
    uploads_drained(9, UPLOADS_EVERY_STREAM);
    block[0] = 1;
    uploads_poll(true);
    assert_int_equal(seen.count, 1);
    assert_int_equal(seen.correlation, 1);
}

TEST(bytes_outside_the_footprint_do_not_count)
{
    upload(9000, 3, 1, 1);
    uploads_watch(&(Upload){(uint64_t)block + 16, 16, 10, 3, 64, 1024, .correlation = 2});
    for (unsigned at = 0; at < BLOCK_BYTES; at++) {
        bool in_tile = at < 3072 && at % 1024 < 640 && at % 64 / 16 == 1;
        block[at] = !in_tile && at - 9000 >= 3;
    }
    uploads_poll(true);
    assert_int_equal(seen.count, 0);
    block[2048 + 9 * 64 + 31] = 1;
    block[9002] = 1;
    uploads_poll(true);
    assert_int_equal(seen.count, 2);
}

TEST(sources_that_leave_the_block_are_not_read)
{
    upload(BLOCK_BYTES - 8, 9, 1, 1);
    upload(0, UINT64_MAX, 1, 2);
    upload(0, 0, 1, 3);
    upload((uint64_t)-8, 16, 1, 4);
    uploads_watch(&(Upload){(uint64_t)block, 8, ((uint64_t)1 << 32) + 1, 1, (uint64_t)1 << 32,
                            .correlation = 5});
    memset(block, 1, BLOCK_BYTES);
    uploads_poll(true);
    assert_int_equal(seen.count, 0);
}

TEST(freed_and_unmapped_memory_does_not_fault)
{
    upload(0, 64, 1, 1);
    uploads_unpinning((uint64_t)block);
    mprotect(block, BLOCK_BYTES, PROT_NONE);
    uploads_poll(true);
    upload(0, 64, 1, 2);

    mprotect(block, BLOCK_BYTES, PROT_READ | PROT_WRITE);
    uploads_pinned((uint64_t)block, BLOCK_BYTES, true);
    upload(0, 64, 1, 3);
    block[63] = 1;
    upload(0, 64, 1, 4);
    mprotect(block, BLOCK_BYTES, PROT_NONE);
    errno = EDOM;
    uploads_poll(true);
    upload(0, 64, 1, 5);
    assert_int_equal(errno, EDOM);
    assert_int_equal(seen.count, 1);
    assert_int_equal(seen.correlation, 3);
}

TEST(a_long_program_is_still_watched)
{
    for (uint32_t i = 0; i < 20000; i++) {
        upload(i % 1000 * 64, 64, 1, i);
        uploads_poll(true);
    }
    for (int i = 0; i < 300; i++)
        uploads_poll(false);
    upload(0, 64, 1, 1);
    block[0] = 1;
    uploads_poll(true);
    assert_int_equal(seen.count, 1);
}

static void *refill_own_slice(void *argument)
{
    uint64_t slice = (uint64_t)argument;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        upload(slice * 64, 64, slice, round);
        __atomic_add_fetch(&block[slice * 64], 1, __ATOMIC_SEQ_CST);
        uploads_poll(true);
    }
    return NULL;
}

TEST(threads_lose_no_change)
{
    pthread_t threads[THREADS];
    for (uint64_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, refill_own_slice, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(seen.count, THREADS * ROUNDS);
}

#define PINNED_TEST(name) cmocka_unit_test_setup_teardown(name, pin, unpin)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PINNED_TEST(a_refill_is_reported_once_at_the_next_call),
        PINNED_TEST(a_sync_checks_older_uploads_too),
        PINNED_TEST(a_refill_after_its_own_streams_sync_is_not_reported),
        PINNED_TEST(bytes_outside_the_footprint_do_not_count),
        PINNED_TEST(sources_that_leave_the_block_are_not_read),
        PINNED_TEST(freed_and_unmapped_memory_does_not_fault),
        PINNED_TEST(a_long_program_is_still_watched),
        PINNED_TEST(threads_lose_no_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
