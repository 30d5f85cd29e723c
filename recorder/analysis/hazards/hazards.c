#include "analysis/hazards/hazards.h"

#include "analysis/hazards/hunt.h"

static bool has(const Info *info, uint32_t wanted)
{
    return (info->has & wanted) == wanted;
}

void hazards_find(Trace *trace, const Graph *graph)
{
    static const struct {
        void (*find)(Hunt *hunt);
        uint32_t needs;
    } rules[] = {
        {race_find, TRACE_HAS_ADDRESSES | TRACE_HAS_EVENTS},
        {failed_call_find, 0},
        {pitch_mismatch_find, TRACE_HAS_ADDRESSES},
        {callback_data_find, TRACE_HAS_OBSERVATIONS | TRACE_HAS_EVENTS},
        {host_buffer_reused_find, TRACE_HAS_OBSERVATIONS | TRACE_HAS_EVENTS},
        {unrecorded_event_find, TRACE_HAS_EVENTS | TRACE_HAS_WHOLE_RUN},
    };
    Hunt hunt;
    hunt_begin(&hunt, trace, graph);
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (has(trace_info(trace), rules[i].needs))
            rules[i].find(&hunt);
    }
    hunt_end(&hunt);
}

size_t hazards_unchecked(const Info *info, const char *sentences[HAZARDS_UNCHECKED_LIMIT])
{
    size_t count = 0;
    if (!(info->has & TRACE_HAS_ADDRESSES))
        sentences[count++] = "Not checked: race and pitch-mismatch. This trace has no addresses.";
    else if (!(info->has & TRACE_HAS_EVENTS))
        sentences[count++] =
            "Not checked: race. This trace does not show which event a wait is for.";

    if (!(info->has & TRACE_HAS_OBSERVATIONS) || !(info->has & TRACE_HAS_EVENTS))
        sentences[count++] = "Not checked: callback-data and host-buffer-reused. Only `streamscope "
                             "record` watches host memory.";

    if (!(info->has & TRACE_HAS_EVENTS))
        sentences[count++] = "Not checked: unrecorded-event. This trace does not name every event.";
    else if (!(info->has & TRACE_HAS_WHOLE_RUN))
        sentences[count++] = "Not checked: unrecorded-event. This trace is only a part of the run.";

    if (info->source == SOURCE_KINETO)
        sentences[count++] = "Not checked: failed-call. This trace has no error codes.";
    return count;
}
