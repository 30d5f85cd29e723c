/* Tells from the order of the calls alone what part a spot on the legacy stream plays:
 *
 *     A B C x A B C x     x follows all the streams: a join
 *     A x A B x B C x C   x goes round the streams with the loop: it belongs to each in turn */
#include "analysis/rules/inquiry.h"

enum { RECENT = 3 };

/* A thread's last streams, the latest first, with the position at which it last used each. */
typedef struct {
    Id streams[RECENT];
    Id positions[RECENT];
} Recent;

typedef struct {
    Id position, neighbour; /* at its last call */
    uint32_t calls, turns, joins;
} Votes;

static void note_stream(Recent *recent, Id stream, Id position)
{
    int at = 0;
    while (at < RECENT - 1 && recent->streams[at] != stream)
        at++;
    for (; at > 0; at--) {
        recent->streams[at] = recent->streams[at - 1];
        recent->positions[at] = recent->positions[at - 1];
    }
    recent->streams[0] = stream;
    recent->positions[0] = position;
}

static void vote(Votes *votes, const Recent *recent, Id position)
{
    bool turns = votes->calls && votes->neighbour != recent->streams[0] &&
                 recent->positions[2] < votes->position;
    votes->turns += turns;
    votes->joins += !turns && recent->positions[1] > votes->position;
    votes->calls++;
    votes->position = position;
    votes->neighbour = recent->streams[0];
}

void rhythm_find(Inquiry *inquiry)
{
    const Trace *trace = inquiry->trace;
    Recent *threads = memory_zeroed((size_t)trace->threads.count + 1, sizeof *threads);
    Votes *votes = memory_zeroed((size_t)inquiry->spots.count + 1, sizeof *votes);
    for (Id position = 1; position <= trace->calls.count; position++) {
        Id call = issue_visit(&inquiry->model->order, position - 1, 1);
        const CallForm *form = trace_call_form(trace, call);
        Id stream = model_stream(inquiry->model, call);
        Recent *recent = &threads[form->thread];
        if (form->kind == CALL_DEVICE_SYNC)
            *recent = (Recent){0};
        else if (inquiry_is_legacy(inquiry, stream))
            vote(&votes[inquiry->form_spots[trace->calls.rows[call].form]], recent, position);
        else if (stream && inquiry->model->order.first_op[call])
            note_stream(recent, stream, position);
    }
    TABLE_EACH (spot, inquiry->spots) {
        const Votes *sum = &votes[spot];
        inquiry->spots.rows[spot].rhythm = sum->turns && sum->turns >= sum->calls / 2 ? RHYTHM_TURNS
                                           : sum->joins > sum->calls / 2              ? RHYTHM_JOINS
                                                                                      : RHYTHM_NONE;
    }
    free(votes);
    free(threads);
}
