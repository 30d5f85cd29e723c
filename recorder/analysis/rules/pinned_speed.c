#include "analysis/rules/pinned_speed.h"

#include <string.h>

/* Shorter copies show the latency more than the speed. */
enum { TELLING_BYTES = 1 << 20 };

/* The part of the link's raw rate that carries data: 50 of 63 GB/s on an H100. */
#define LINK_EFFICIENCY 0.79

#define PCIE3_BYTES_PER_NS 12.0

static double usual_speed(const char *gpu)
{
    static const struct {
        const char *name;
        double times_pcie3;
    } links[] = {{"H100", 4},  {"H200", 4},          {"H800", 4},         {"B200", 4},
                 {"B300", 4},  {"GeForce RTX 5", 4}, {"A100", 2},         {"A800", 2},
                 {" A10", 2},  {" A30", 2},          {" A40", 2},         {" L4", 2},
                 {"RTX A", 2}, {"GeForce RTX 3", 2}, {"GeForce RTX 4", 2}};
    for (size_t i = 0; i < COUNT_OF(links); i++)
        if (strstr(gpu, links[i].name))
            return PCIE3_BYTES_PER_NS * links[i].times_pcie3;
    return PCIE3_BYTES_PER_NS;
}

typedef struct {
    double bytes, time_ns;
} Traffic;

static PinnedSpeed choose_speed(const Trace *trace, const Device *device, Traffic traffic)
{
    if (traffic.time_ns > 0)
        return (PinnedSpeed){traffic.bytes / traffic.time_ns, SPEED_MEASURED};
    if (device->link_bytes_per_s)
        return (PinnedSpeed){(double)device->link_bytes_per_s * LINK_EFFICIENCY / 1e9,
                             SPEED_OF_LINK};
    return (PinnedSpeed){usual_speed(trace_text(trace, device->name)), SPEED_ASSUMED};
}

void pinned_speed_find(Plan *plan)
{
    const Trace *trace = plan->model->trace;
    Traffic(*traffic)[2] = memory_zeroed((size_t)trace->devices.count + 1, sizeof *traffic);
    TABLE_EACH (op, trace->ops) {
        const OpForm *form = trace_op_form(trace, op);
        bool down = form->direction == DIRECTION_DOWNLOAD;
        if (form->bytes < TELLING_BYTES || (!down && form->direction != DIRECTION_UPLOAD) ||
            (down ? form->dst_memory : form->src_memory) != MEMORY_PINNED)
            continue;
        Traffic *sum = &traffic[trace->streams.rows[form->stream].device][down];
        sum->bytes += (double)form->bytes;
        sum->time_ns += MAX(plan->model->ops[op].work_ns - PLAN_COPY_LATENCY_NS, 1);
    }
    plan->pinned = memory_zeroed((size_t)trace->devices.count + 1, sizeof *plan->pinned);
    for (Id device = 0; device <= trace->devices.count; device++)
        for (int down = 0; down < 2; down++)
            plan->pinned[device][down] =
                choose_speed(trace, &trace->devices.rows[device],
                             traffic[device][traffic[device][down].time_ns > 0 ? down : !down]);
    free(traffic);
}
