/* Times the search for hazards on synthetic programs that never sync the host, so that all their
 * work stays pending. Usage: hazard_speed [OPERATIONS [STREAMS [PROGRAM]]] */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "analysis/hazards/hazards.h"
#include "support/script.h"

enum { ARENA = 0x1000, SLICE_BYTES = 64, TILE_ROWS = 16 };

static Id stream_count = 64;

static Id stream_of(Id turn)
{
    return BLOCKING_B + 1 + turn % stream_count;
}

static void hand_over(Id from, Id to)
{
    script_record(from, from);
    script_wait(to, from);
}

static void launches(Id turn)
{
    script_kernel(stream_of(turn), "step(float*)", ARENA + turn % stream_count * SLICE_BYTES);
}

/* Each buffer is uploaded, computed and downloaded in three streams, and handed on by events. */
static void pipeline(Id turn)
{
    Id lane = turn % (stream_count / 3), offset = lane * SLICE_BYTES;
    Id up = stream_of(3 * lane), work = up + 1, down = up + 2;
    script_copy(up, ARENA + offset, PINNED + offset, SLICE_BYTES);
    hand_over(up, work);
    script_kernel(work, "step(float*)", ARENA + offset);
    hand_over(work, down);
    script_copy(down, PINNED + offset, ARENA + offset, SLICE_BYTES);
    hand_over(down, up);
}

/* One buffer goes round all the streams, so every clock is full and changes at every step. */
static void ring(Id turn)
{
    script_memset(stream_of(turn), ARENA, SLICE_BYTES);
    hand_over(stream_of(turn), stream_of(turn + 1));
}

static void tiles(Id turn)
{
    uint64_t left = turn % stream_count * SLICE_BYTES, pitch = stream_count * SLICE_BYTES;
    script_copy_rows(stream_of(turn), script_rows(ARENA + left, SLICE_BYTES, TILE_ROWS, pitch),
                     script_rows(PAGEABLE + left, SLICE_BYTES, TILE_ROWS, pitch));
}

/* Every operation has an address of its own, inside one block that was cleared at the start. */
static void slices(Id turn)
{
    uint64_t block = (uint64_t)1 << 40;
    if (!turn) {
        script_memset(LOOSE_A, block, block);
        script_sync(LOOSE_A);
    }
    script_memset(stream_of(turn), block + (uint64_t)turn * SLICE_BYTES, SLICE_BYTES);
}

static void pool(Id turn)
{
    uint64_t address = ARENA + turn % 61 * SLICE_BYTES;
    script_alloc(stream_of(turn), address, SLICE_BYTES * (1 + turn % 3));
    script_memset(stream_of(turn), address, SLICE_BYTES);
    script_kernel(stream_of(turn), "step(float*)", address);
    script_free(stream_of(turn), address);
}

static void races(Id turn)
{
    script_memset(stream_of(turn), ARENA, SLICE_BYTES);
}

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void measure(const char *name, void (*take_turn)(Id), Id op_count)
{
    Trace *trace = &script.trace;
    script_begin();
    script.line = 3;
    for (Id i = 0; i < stream_count; i++)
        sketch_stream(trace, STREAM_NON_BLOCKING);
    for (Id turn = 0; trace->ops.count < op_count; turn++)
        take_turn(turn);

    Graph graph;
    double start = cpu_seconds();
    graph_build(&graph, trace);
    double built = cpu_seconds();
    hazards_find(trace, &graph);
    printf("%-9s %9u calls  graph %5.2f s  hazards %5.2f s  %u findings%s\n", name,
           trace->calls.count, built - start, cpu_seconds() - built, trace->results.findings.count,
           trace->notes.count ? ", cut short" : "");
    graph_free(&graph);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*take_turn)(Id);
    } programs[] = {{"launches", launches}, {"pipeline", pipeline}, {"ring", ring},
                    {"tiles", tiles},       {"slices", slices},     {"pool", pool},
                    {"races", races}};
    Id op_count = argc > 1 ? (Id)strtoul(argv[1], NULL, 10) : 10 * 1000 * 1000;
    stream_count = argc > 2 ? (Id)MAX(strtoul(argv[2], NULL, 10), 3) : stream_count;
    printf("%u synthetic operations on %u streams; CPU time\n", op_count, stream_count);
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        if (argc < 4 || !strcmp(argv[3], programs[i].name))
            measure(programs[i].name, programs[i].take_turn, op_count);
    }
    return 0;
}
