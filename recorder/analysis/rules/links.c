#include "analysis/rules/links.h"

#include <string.h>

/* An event that is forgotten only makes a call look like a join. */
enum { EVENT_SLOTS = 4096 };

static Id slot_of(const Links *links, Id stream)
{
    return stream <= links->trace->streams.count ? links->slots[stream] : 0;
}

static Id *clock_at(const Links *links, Id index)
{
    return links->clocks + (size_t)index * links->count;
}

void links_init(Links *links, const Trace *trace, bool forward)
{
    *links = (Links){.trace = trace,
                     .forward = forward,
                     .slots = memory_zeroed((size_t)trace->streams.count + 1, sizeof(uint8_t)),
                     .events = memory_zeroed(EVENT_SLOTS, sizeof(Id))};
    TABLE_EACH (id, trace->call_forms) {
        const CallForm *form = &trace->call_forms.rows[id];
        if (form->event && form->stream && !links->slots[form->stream] &&
            trace->streams.rows[form->stream].kind != STREAM_LEGACY &&
            links->count < LINKS_STREAM_LIMIT) {
            links->streams[links->count++] = form->stream;
            links->slots[form->stream] = (uint8_t)links->count;
        }
    }
    links->clocks =
        memory_zeroed((size_t)(links->count + EVENT_SLOTS) * links->count + 1, sizeof(Id));
}

void links_free(Links *links)
{
    free(links->slots);
    free(links->clocks);
    free(links->events);
}

static void merge(const Links *links, Id *into, const Id *from)
{
    for (Id i = 0; i < links->count; i++)
        into[i] = MAX(into[i], from[i]);
}

void links_note(Links *links, const CallForm *form, Id step)
{
    if (!form->event || form->result || form->flags & CALL_CAPTURED)
        return;
    bool records = form->kind == CALL_EVENT_RECORD;
    Id slot = slot_of(links, form->stream), *event = &links->events[form->event % EVENT_SLOTS];
    Id *carried = clock_at(links, links->count + form->event % EVENT_SLOTS);
    if (slot && records != links->forward && *event == form->event)
        merge(links, clock_at(links, slot - 1), carried);
    if (records || *event != form->event)
        memset(carried, 0, links->count * sizeof *carried);
    *event = form->event;
    if (slot && records == links->forward) {
        merge(links, carried, clock_at(links, slot - 1));
        carried[slot - 1] = step;
    }
}

StreamSet links_followers(const Links *links, Id stream, Id step)
{
    Id slot = slot_of(links, stream);
    StreamSet set = 0;
    for (Id i = 0; slot && i < links->count; i++)
        set |= (StreamSet)(i == slot - 1 || clock_at(links, i)[slot - 1] >= step) << i;
    return set;
}

bool links_order(const Links *links, Id stream, Id step, Id follower)
{
    Id slot = slot_of(links, stream), other = slot_of(links, follower);
    return slot && other && clock_at(links, other - 1)[slot - 1] >= step;
}

Id links_choose(const Links *links, StreamSet set, const Id *preferred, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (slot_of(links, preferred[i]) && set >> (slot_of(links, preferred[i]) - 1) & 1)
            return preferred[i];
    Id first = set ? (Id)__builtin_ctzll(set) : links->count;
    return first < links->count ? links->streams[first] : 0;
}
