/* The fixes for default-stream calls against a plain reference, on seeded synthetic loops: moving
 * the calls of the certain findings must leave a right program right, and must gain what the right
 * fix does. No stream's kernel writes what another stream uses: the rules cannot see that order. */
#include <inttypes.h>

#include "analysis/rules/rules.h"
#include "support/slowdowns.h"

enum {
    PROGRAMS = 1000,
    WIDTH = 3,  /* streams */
    ROUNDS = 4, /* of the loop */
    MOST_LINES = 5,
    FIRST_LINE = 10,
    MOST_KERNELS = ROUNDS * MOST_LINES * WIDTH,
    OWN_BUFFERS = 3, /* of each stream; the higher numbers are common to all */
    BUFFERS = OWN_BUFFERS + 2,
    NO_BUFFER = BUFFERS,
    STAGING, /* common to all, and only ever cleared */
};

/* A launch in the loop's body: for each stream in turn, or once. */
typedef struct {
    bool for_each, on_legacy, clears;
    bool opens_loop; /* else it shares the loop over the streams with the line before */
    uint32_t out, in;
    int64_t length_ns;
} Line;

typedef struct {
    Id call, stream;
    uint32_t line;
    uint64_t out, in;
} Kernel;

static Line lines[MOST_LINES];
static Kernel kernels[MOST_KERNELS];
static uint32_t line_count, kernel_count;
static bool syncs_each_round, slices_by_round;

static void draw_lines(uint64_t seed)
{
    line_count = 2 + (uint32_t)random_below(&seed, MOST_LINES - 1);
    syncs_each_round = random_below(&seed, 4) == 0;
    slices_by_round = random_below(&seed, 4) == 0;
    for (uint32_t i = 0; i < line_count; i++) {
        Line *line = &lines[i];
        line->for_each = random_below(&seed, 4) != 0;
        line->on_legacy = !line->for_each || random_below(&seed, 2);
        line->opens_loop = !i || !line->for_each || !line[-1].for_each || !random_below(&seed, 3);
        bool writes_own = line->for_each == (random_below(&seed, 6) != 0);
        line->out =
            (uint32_t)(writes_own ? random_below(&seed, OWN_BUFFERS)
                                  : OWN_BUFFERS + random_below(&seed, BUFFERS - OWN_BUFFERS));
        line->clears = line->for_each && !line->on_legacy && !writes_own;
        if (line->clears)
            line->out = STAGING;
        line->in = line->clears ? NO_BUFFER : (uint32_t)random_below(&seed, BUFFERS + 1);
        line->length_ns = random_below(&seed, 2) ? KERNEL_NS : 9000;
    }
}

static uint64_t address_of(uint32_t buffer, uint32_t slice)
{
    if (buffer == NO_BUFFER)
        return 0;
    return lane_memory(buffer) + (buffer < OWN_BUFFERS ? slice * MIB : 0);
}

static void launch(uint32_t index, uint32_t lane, uint32_t round)
{
    const Line *line = &lines[index];
    uint32_t slice = lane + (slices_by_round && line->for_each ? round * WIDTH : 0);
    Kernel kernel = {.stream = line->on_legacy ? SKETCH_LEGACY : lane_stream(lane),
                     .line = FIRST_LINE + index,
                     .out = address_of(line->out, slice),
                     .in = address_of(line->in, slice)};
    kernel.call = line->clears ? rehearse_memset(kernel.line, kernel.stream, kernel.out)
                               : rehearse_kernel(kernel.line, kernel.stream, line->length_ns,
                                                 kernel.out, kernel.in);
    kernels[kernel_count++] = kernel;
}

static int64_t run_lines(void)
{
    rehearsal_begin(WIDTH, STREAM_BLOCKING);
    kernel_count = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint32_t first = 0, end = 1; first < line_count; first = end++) {
            while (end < line_count && !lines[end].opens_loop)
                end++;
            for (uint32_t lane = 0; lane < (lines[first].for_each ? WIDTH : 1); lane++)
                for (uint32_t index = first; index < end; index++)
                    launch(index, lane, round);
        }
        if (syncs_each_round)
            rehearse_sync(INNOCENT, 0);
    }
    return rehearsal_end();
}

static bool conflict(const Kernel *a, const Kernel *b)
{
    return a->out == b->out || a->out == b->in || a->in == b->out;
}

static bool directly_follows(uint32_t later, uint32_t earlier)
{
    Id a = kernels[earlier].stream, b = kernels[later].stream;
    uint32_t per_round = kernel_count / ROUNDS;
    return a == b || a == SKETCH_LEGACY || b == SKETCH_LEGACY ||
           (syncs_each_round && earlier / per_round != later / per_round);
}

static bool has_race(void)
{
    for (uint32_t first = 0; first < kernel_count; first++) {
        bool follows[MOST_KERNELS] = {0};
        follows[first] = true;
        for (uint32_t later = first + 1; later < kernel_count; later++) {
            for (uint32_t via = first; via < later; via++)
                follows[later] |= follows[via] && directly_follows(later, via);
            if (!follows[later] && conflict(&kernels[first], &kernels[later]))
                return true;
        }
    }
    return false;
}

static bool is_certain_barrier(uint32_t line)
{
    for (uint32_t rank = 0; slowdown(rank)->count; rank++)
        if (trace->sites.rows[slowdown(rank)->site].line == line)
            return slowdown(rank)->rule == RULE_DEFAULT_STREAM_BARRIER &&
                   slowdown(rank)->confidence == CONFIDENCE_CERTAIN;
    return false;
}

/* Returns how many it moved. */
static uint32_t move_as_advised(void)
{
    IssueOrder order;
    issue_order(&order, trace);
    Model model;
    model_build(&model, order);
    Plan plan;
    rules_make_plan(&plan, &model);
    uint32_t moved = 0;
    for (Kernel *kernel = kernels; kernel < kernels + kernel_count; kernel++) {
        if (plan.call_streams[kernel->call] && is_certain_barrier(kernel->line)) {
            kernel->stream = plan.call_streams[kernel->call];
            moved++;
        }
    }
    rules_free_plan(&plan);
    model_free(&model);
    issue_free(&order);
    return moved;
}

TEST(certain_fixes_keep_every_conflicting_pair_in_order)
{
    uint32_t fixed = 0;
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        draw_lines(seed);
        run_lines();
        if (has_race())
            continue;
        fixed += move_as_advised() != 0;
        if (has_race())
            fail_msg("the fixes for seed %" PRIu64 " make a race", seed);
    }
    assert_true(fixed > PROGRAMS / 4);
}

/* Whether memory shows what part each line plays: a fork or join writes a common buffer, and a
 * dropped launch writes one that its stream uses too. */
static bool is_plain(const Line *line)
{
    if (line->for_each != (line->out < OWN_BUFFERS))
        return false;
    for (const Line *other = lines; other < lines + line_count; other++)
        if (!other->on_legacy && (other->out == line->out || other->in == line->out))
            return true;
    return !line->for_each;
}

TEST(dropped_streams_are_found_beside_forks_and_joins)
{
    uint32_t checked = 0;
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        draw_lines(seed);
        bool plain = !slices_by_round;
        for (const Line *line = lines; line < lines + line_count; line++)
            plain &= is_plain(line);
        if (!plain)
            continue;
        int64_t broken_ns = run_lines();
        int64_t predicted_ns = trace->results.outlook.rows[1].possible_saving_ns;
        for (Line *line = lines; line < lines + line_count; line++)
            line->on_legacy = !line->for_each;
        int64_t saving_ns = broken_ns - run_lines();
        if (saving_ns < broken_ns / 5)
            continue;
        checked++;
        if (predicted_ns < saving_ns * 9 / 10)
            fail_msg("seed %" PRIu64 " saves %" PRId64 " ns, not %" PRId64, seed, saving_ns,
                     predicted_ns);
    }
    assert_true(checked > PROGRAMS / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(certain_fixes_keep_every_conflicting_pair_in_order),
        cmocka_unit_test(dropped_streams_are_found_beside_forks_and_joins),
    };
    return cmocka_run_group_tests(tests, NULL, free_trace);
}
