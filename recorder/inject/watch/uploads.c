#include "inject/watch/uploads.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "inject/watch/peek.h"

enum {
    BLOCK_LIMIT = 16384, /* pinned blocks past this many go unwatched */
    SAMPLES = 8,
    WAYS = 4, /* slots that one source may take; the oldest upload gives way */
    SLOTS = 256,
};

/* Checks are paid from a balance that each call adds to. It bounds their mean cost for each call,
 * and starts high enough that a short program has every upload checked at every sync. */
enum { EARNED_BY_CALL = 2, COST_DIRECT = 1, COST_FRAGILE = 128, BALANCE_LIMIT = 1 << 19 };

typedef struct {
    uint64_t start;
    uint64_t end;
    bool fragile;
} Block;

typedef struct {
    uint64_t source;
    uint64_t stream;
    uint64_t context;
    uint64_t serial;
    uint32_t correlation;
    uint8_t word_bytes;
    bool fragile;
    uint64_t addresses[SAMPLES];
    uint64_t words[SAMPLES];
} Watch;

static struct {
    pthread_mutex_t lock;
    UploadChanged *report;
    atomic_uint watch_count; /* written under the lock */
    uint64_t used[SLOTS / 64];
    uint64_t serial;
    unsigned spent; /* of BALANCE_LIMIT */
    unsigned newest;
    unsigned turn; /* where the last sweep ran out of balance */
    size_t block_count;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static Watch watches[SLOTS];
static Block blocks[BLOCK_LIMIT]; /* by address, disjoint */

static unsigned watch_count(void)
{
    return atomic_load_explicit(&state.watch_count, memory_order_relaxed);
}

static bool is_used(unsigned slot)
{
    return state.used[slot / 64] >> slot % 64 & 1;
}

static void set_used(unsigned slot, bool used)
{
    if (is_used(slot) == used)
        return;
    state.used[slot / 64] ^= (uint64_t)1 << slot % 64;
    atomic_store_explicit(&state.watch_count, used ? watch_count() + 1 : watch_count() - 1,
                          memory_order_relaxed);
}

/* The first used slot from `slot` on, or SLOTS. */
static unsigned next_used(unsigned slot)
{
    for (; slot < SLOTS; slot = (slot / 64 + 1) * 64) {
        uint64_t rest = state.used[slot / 64] >> slot % 64;
        if (rest)
            return slot + (unsigned)__builtin_ctzll(rest);
    }
    return SLOTS;
}

static void earn(void)
{
    state.spent -= state.spent < EARNED_BY_CALL ? state.spent : EARNED_BY_CALL;
}

static bool pay(bool fragile)
{
    unsigned cost = fragile ? COST_FRAGILE : COST_DIRECT;
    if (state.spent + cost > BALANCE_LIMIT)
        return false;
    state.spent += cost;
    return true;
}

static bool read_words(const Watch *watch, uint64_t *words)
{
    if (!watch->fragile && watch->word_bytes == sizeof *words) {
        for (unsigned i = 0; i < SAMPLES; i++)
            memcpy(&words[i], (const void *)watch->addresses[i], sizeof *words);
        return true;
    }

    struct iovec into[SAMPLES];
    struct iovec from[SAMPLES];
    for (unsigned i = 0; i < SAMPLES; i++) {
        words[i] = 0;
        into[i] = (struct iovec){&words[i], watch->word_bytes};
        from[i] = (struct iovec){(void *)watch->addresses[i], watch->word_bytes};
        for (unsigned byte = 0; !watch->fragile && byte < watch->word_bytes; byte++)
            words[i] |= (uint64_t)((const uint8_t *)watch->addresses[i])[byte] << 8 * byte;
    }
    return !watch->fragile || peek(into, from, SAMPLES) == PEEK_READ;
}

/* Returns false if the balance does not cover it. */
static bool check(unsigned slot)
{
    const Watch *watch = &watches[slot];
    if (!pay(watch->fragile))
        return false;

    uint64_t words[SAMPLES];
    if (!read_words(watch, words)) {
        set_used(slot, false);
        return true;
    }
    for (unsigned i = 0; i < SAMPLES; i++) {
        uint64_t difference = words[i] ^ watch->words[i];
        if (difference) {
            /* Every CUDA host is little-endian. */
            unsigned byte = (unsigned)__builtin_ctzll(difference) / 8;
            state.report(watch->correlation, watch->addresses[i] + byte);
            set_used(slot, false);
            break;
        }
    }
    return true;
}

/* Most refills follow the upload at once, so this dates them closely. It leaves half of the
 * balance for the checks that decide whether a change is seen at all. */
static void check_newest(void)
{
    if (is_used(state.newest) && !watches[state.newest].fragile && state.spent < BALANCE_LIMIT / 2)
        check(state.newest);
}

static bool check_slots(unsigned first, unsigned end)
{
    for (unsigned slot = next_used(first); slot < end; slot = next_used(slot + 1)) {
        if (!check(slot)) {
            state.turn = slot;
            return false;
        }
    }
    return true;
}

/* The index of the first block that ends after `address`. */
static size_t block_after(uint64_t address)
{
    size_t low = 0;
    size_t high = state.block_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (blocks[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Forgets the blocks that touch a range, and their watches. Returns where they were. */
static size_t remove_blocks(uint64_t start, uint64_t end)
{
    size_t first = block_after(start);
    size_t last = first;
    while (last < state.block_count && blocks[last].start < end)
        last++;
    if (last == first)
        return first;

    for (unsigned slot = next_used(0); slot < SLOTS; slot = next_used(slot + 1)) {
        uint64_t source = watches[slot].source;
        if (source >= blocks[first].start && source < blocks[last - 1].end)
            set_used(slot, false);
    }
    memmove(&blocks[first], &blocks[last], (state.block_count - last) * sizeof *blocks);
    state.block_count -= last - first;
    return first;
}

/* The block that holds all of the source, or NULL. The sizes may be nonsense. */
static const Block *block_of(const Upload *upload)
{
    size_t index = block_after(upload->address);
    if (index == state.block_count || blocks[index].start > upload->address ||
        !upload->width_bytes || !upload->height || !upload->depth)
        return NULL;

    uint64_t rows_bytes;
    uint64_t slices_bytes;
    uint64_t room_bytes = blocks[index].end - upload->address;
    bool fits =
        !__builtin_mul_overflow(upload->height - 1, upload->pitch_bytes, &rows_bytes) &&
        !__builtin_mul_overflow(upload->depth - 1, upload->slice_pitch_bytes, &slices_bytes) &&
        rows_bytes <= room_bytes && slices_bytes <= room_bytes - rows_bytes &&
        upload->width_bytes <= room_bytes - rows_bytes - slices_bytes;
    return fits ? &blocks[index] : NULL;
}

/* An upload replaces the one before it from the same source in the same stream, which ends first.
 */
static unsigned slot_for(const Upload *upload)
{
    uint64_t hash = (upload->address ^ upload->stream * 0xff51afd7ed558ccdU) * 0x9e3779b97f4a7c15U;
    unsigned first = (unsigned)(hash >> 56) % (SLOTS / WAYS) * WAYS;
    unsigned best = first;
    for (unsigned slot = first; slot < first + WAYS; slot++) {
        const Watch *watch = &watches[slot];
        if (is_used(slot) && watch->source == upload->address && watch->stream == upload->stream)
            return slot;
        if (!is_used(slot) || (is_used(best) && watch->serial < watches[best].serial))
            best = slot;
    }
    return best;
}

/* Spreads the samples along the footprint's diagonal, from its first word to its last. */
static void place_samples(Watch *watch, const Upload *upload)
{
    watch->word_bytes = (uint8_t)(upload->width_bytes < 8 ? upload->width_bytes : 8);
    uint64_t last_column = upload->width_bytes - watch->word_bytes;
    for (unsigned i = 0; i < SAMPLES; i++)
        watch->addresses[i] = upload->address + last_column * i / (SAMPLES - 1);
    if (upload->height == 1 && upload->depth == 1)
        return;
    for (unsigned i = 0; i < SAMPLES; i++) {
        watch->addresses[i] += (upload->height - 1) * i / (SAMPLES - 1) * upload->pitch_bytes +
                               (upload->depth - 1) * i / (SAMPLES - 1) * upload->slice_pitch_bytes;
    }
}

void uploads_start(UploadChanged *report)
{
    pthread_mutex_lock(&state.lock);
    state.report = report;
    state.spent = 0;
    pthread_mutex_unlock(&state.lock);
}

void uploads_pinned(uint64_t address, uint64_t size_bytes, bool fragile)
{
    if (address + size_bytes <= address)
        return;
    pthread_mutex_lock(&state.lock);
    size_t index = remove_blocks(address, address + size_bytes);
    if (state.report && state.block_count < BLOCK_LIMIT) {
        memmove(&blocks[index + 1], &blocks[index], (state.block_count - index) * sizeof *blocks);
        blocks[index] = (Block){address, address + size_bytes, fragile};
        state.block_count++;
    }
    pthread_mutex_unlock(&state.lock);
}

void uploads_unpinning(uint64_t address)
{
    pthread_mutex_lock(&state.lock);
    remove_blocks(address, address + 1);
    pthread_mutex_unlock(&state.lock);
}

void uploads_unpinning_all(void)
{
    pthread_mutex_lock(&state.lock);
    remove_blocks(0, UINT64_MAX);
    pthread_mutex_unlock(&state.lock);
}

void uploads_watch(const Upload *upload)
{
    pthread_mutex_lock(&state.lock);
    earn();
    unsigned slot = slot_for(upload);
    const Block *block = block_of(upload);
    if (!block || slot != state.newest)
        check_newest();
    if (block && (!is_used(slot) || check(slot)) && (!block->fragile || pay(true))) {
        Watch *watch = &watches[slot];
        watch->source = upload->address;
        watch->stream = upload->stream;
        watch->context = upload->context;
        watch->serial = ++state.serial;
        watch->correlation = upload->correlation;
        watch->fragile = block->fragile;
        place_samples(watch, upload);
        set_used(slot, read_words(watch, watch->words));
        state.newest = slot;
    }
    pthread_mutex_unlock(&state.lock);
}

void uploads_poll(bool may_wait)
{
    if (!watch_count() ||
        (may_wait ? pthread_mutex_lock(&state.lock) : pthread_mutex_trylock(&state.lock)))
        return;
    earn();
    unsigned turn = state.turn;
    if (!may_wait)
        check_newest();
    else if (check_slots(turn, SLOTS))
        check_slots(0, turn);
    pthread_mutex_unlock(&state.lock);
}

void uploads_drained(uint64_t context, uint64_t stream)
{
    if (!watch_count())
        return;
    pthread_mutex_lock(&state.lock);
    for (unsigned slot = next_used(0); slot < SLOTS; slot = next_used(slot + 1)) {
        if (watches[slot].context == context &&
            (stream == UPLOADS_EVERY_STREAM || watches[slot].stream == stream))
            set_used(slot, false);
    }
    pthread_mutex_unlock(&state.lock);
}
