#include "formats/chrome/tracks.h"

#include <inttypes.h>

#include "trace/names.h"

/* Pids: the findings, then each device, then each process. Real pids can repeat between machines,
 * so they appear only in names. */
enum { FINDINGS_PID = 1, FIRST_DEVICE_PID };

static uint32_t pid_of(const Trace *trace, TrackKind kind, Id owner)
{
    if (kind == TRACK_FINDING)
        return FINDINGS_PID;
    if (kind == TRACK_STREAM || kind == TRACK_WAITS)
        return FIRST_DEVICE_PID + trace->streams.rows[owner].device;
    Id process = kind == TRACK_FAULTS ? owner : trace->threads.rows[owner].process;
    return FIRST_DEVICE_PID + trace->devices.count + 1 + process;
}

static bool take_room(Lane *lane, int64_t start_ns, int64_t end_ns)
{
    while (lane->ends_ns.count > 0 && lane->ends_ns.items[lane->ends_ns.count - 1] <= start_ns)
        lane->ends_ns.count--;
    if (lane->ends_ns.count > 0 &&
        (lane->kind != TRACK_RANGES || lane->ends_ns.items[lane->ends_ns.count - 1] < end_ns))
        return false;
    ARRAY_PUSH(lane->ends_ns, end_ns);
    return true;
}

Id tracks_place(Tracks *tracks, TrackKind kind, Id owner, int64_t start_ns, int64_t end_ns)
{
    /* The first lane, then a few from where the last search ended, which keeps this linear. */
    enum { MOST_TRIES = 32 };
    uint64_t key = map_pair(kind, owner);
    Id first = (Id)map_get(&tracks->first_lanes, key);
    if (first && take_room(&tracks->lanes.items[first - 1], start_ns, end_ns))
        return first;
    Id last = (Id)map_get(&tracks->last_lanes, key);
    for (Id tid = last, tries = 0; tid && tries < MOST_TRIES; tries++) {
        tid = tracks->lanes.items[tid - 1].next;
        if (take_room(&tracks->lanes.items[tid - 1], start_ns, end_ns)) {
            map_put(&tracks->last_lanes, key, tid);
            return tid;
        }
    }

    Id tid = (Id)tracks->lanes.count + 1;
    Lane lane = {kind, owner, pid_of(tracks->trace, kind, owner), .next = tid};
    if (first) {
        lane.is_spare = true;
        lane.next = tracks->lanes.items[last - 1].next;
        tracks->lanes.items[last - 1].next = tid;
    } else {
        map_put(&tracks->first_lanes, key, tid);
    }
    map_put(&tracks->last_lanes, key, tid);
    take_room(&lane, start_ns, end_ns);
    ARRAY_PUSH(tracks->lanes, lane);
    return tid;
}

void tracks_begin_event(const Tracks *tracks, Json *json, const char *phase, const char *name,
                        Id tid)
{
    json_begin_object(json, NULL);
    json_string(json, "ph", phase);
    json_string(json, "name", name);
    json_integer(json, "pid", tracks->lanes.items[tid - 1].pid);
    /* Past every pid, or Perfetto would take the lane for a main thread. */
    json_integer(json, "tid",
                 (int64_t)tid +
                     pid_of(tracks->trace, TRACK_FAULTS, tracks->trace->processes.count));
}

static void add_process_name(Text *text, const Trace *trace, Id id)
{
    const Process *process = &trace->processes.rows[id];
    text_printf(text, "%s (pid %u)", process->name ? trace_text(trace, process->name) : "Host",
                process->pid);
}

static void add_group_name(Text *text, const Trace *trace, uint32_t pid)
{
    if (pid == FINDINGS_PID) {
        text_add(text, "Findings");
    } else if (pid - FIRST_DEVICE_PID > trace->devices.count) {
        add_process_name(text, trace, pid - FIRST_DEVICE_PID - trace->devices.count - 1);
    } else {
        const Device *device = &trace->devices.rows[pid - FIRST_DEVICE_PID];
        text_printf(text, "GPU %u%s%s, of ", device->ordinal, device->name ? ": " : "",
                    trace_text(trace, device->name));
        add_process_name(text, trace, device->process);
    }
}

/* Perfetto puts the tid after a name, so none ends in a number. */
static void add_lane_name(Text *text, const Trace *trace, const Lane *lane)
{
    static const char *const endings[] = {
        [TRACK_CALLS] = ": calls", [TRACK_RANGES] = ": ranges", [TRACK_OVERHEAD] = ": overhead",
        [TRACK_STREAM] = ": work", [TRACK_WAITS] = ": held up", [TRACK_FAULTS] = "page faults",
        [TRACK_FINDING] = ")"};
    if (lane->kind == TRACK_FINDING) {
        const Finding *finding = &trace->results.findings.rows[lane->owner];
        text_printf(text, "%u. %s (", lane->owner, rule_labels[finding->rule]);
        names_add_site(text, trace, finding->site);
    } else if (lane->kind == TRACK_STREAM || lane->kind == TRACK_WAITS) {
        names_add_stream(text, trace, lane->owner);
    } else if (lane->kind != TRACK_FAULTS) {
        const Thread *thread = &trace->threads.rows[lane->owner];
        if (thread->name)
            text_add(text, trace_text(trace, thread->name));
        else
            text_printf(text, "thread %" PRId64, thread->tid);
    }
    text_printf(text, "%s%s", endings[lane->kind], lane->is_spare ? " (overlapping)" : "");
}

static void write_name(const Tracks *tracks, Json *json, Id tid, const char *const events[2],
                       const Text *name, int64_t order)
{
    for (int i = 0; i < 2; i++) {
        tracks_begin_event(tracks, json, "M", events[i], tid);
        json_begin_object(json, "args");
        if (i == 0)
            json_string(json, "name", text_string(name));
        else
            json_integer(json, "sort_index", order);
        json_end_object(json);
        json_end_object(json);
    }
}

void tracks_write_names(const Tracks *tracks, Json *json)
{
    static const char *const of_process[] = {"process_name", "process_sort_index"};
    static const char *const of_thread[] = {"thread_name", "thread_sort_index"};
    Map named = {0};
    Text name = {0};
    for (Id tid = 1; tid <= tracks->lanes.count; tid++) {
        const Lane *lane = &tracks->lanes.items[tid - 1];
        if (!map_get(&named, lane->pid)) {
            map_put(&named, lane->pid, true);
            text_clear(&name);
            add_group_name(&name, tracks->trace, lane->pid);
            write_name(tracks, json, tid, of_process, &name, lane->pid);
        }
        text_clear(&name);
        add_lane_name(&name, tracks->trace, lane);
        write_name(tracks, json, tid, of_thread, &name,
                   (int64_t)lane->owner * (TRACK_FINDING + 1) + lane->kind);
    }
    text_free(&name);
    map_free(&named);
}

void tracks_free(Tracks *tracks)
{
    for (size_t i = 0; i < tracks->lanes.count; i++)
        free(tracks->lanes.items[i].ends_ns.items);
    free(tracks->lanes.items);
    map_free(&tracks->first_lanes);
    map_free(&tracks->last_lanes);
}
