#include "analysis/hazards/hazards.h"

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
