/* Host callbacks whose data, on a stack, had changed or was gone when they ran. */
#include "analysis/hazards/changes.h"
#include "base/units.h"

static void describe(Hunt *hunt, const Observation *seen)
{
    Text *message = &hunt->message;
    hunt_say(hunt, message, "%C at %L gives its callback a pointer to ", seen->call, 0, seen->call);
    if (seen->variable)
        hunt_say(hunt, message, "the stack variable `%s` (%s)",
                 trace_text(hunt->trace, seen->variable), units_size(seen->variable_bytes).text);
    else
        text_add(message, "data on the stack");
    text_add(message, seen->kind == OBSERVED_DATA_GONE
                          ? ", whose function had returned by the time the callback ran."
                          : ", which had changed by the time the callback ran.");
    text_add(message, " CUDA keeps the pointer, not a copy of the data.");
    if (seen->kind == OBSERVED_DATA_CHANGED && !seen->variable_bytes)
        text_add(message, " Not certain: without debug information (-g) the change may be a "
                          "neighbouring variable's.");
    text_add(&hunt->fix,
             "Give each callback data of its own that lasts until it has run: allocate it, "
             "and free it in the callback.");
}

void callback_data_find(Hunt *hunt)
{
    Changes changes;
    changes_by_host(&changes, hunt, false);
    for (size_t i = 0; i < changes.count; i++) {
        const Observation *seen = changes.items[i].seen;
        bool is_certain = seen->kind == OBSERVED_DATA_GONE || seen->variable_bytes;
        if (hunt_add(hunt, RULE_CALLBACK_DATA,
                     is_certain ? CONFIDENCE_CERTAIN : CONFIDENCE_POSSIBLE,
                     (Instance){.call = seen->call, .op = changes.items[i].op})) {
            describe(hunt, seen);
            hunt_describe(hunt);
        }
    }
    free(changes.items);
}
