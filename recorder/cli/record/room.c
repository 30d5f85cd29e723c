#include "cli/record/room.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/memory.h"

enum {
    RESERVE_BYTES = 512 * 1024 * 1024,
    ROW_BYTES = 120,     /* at the peak of the analysis */
    ROW_LIMIT = 95000000 /* a little under what the analysis can take */
};

/* Unbounded where the file system does not say. */
static uint64_t free_bytes(const char *path)
{
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && disk.f_blocks ? disk.f_bavail * disk.f_frsize : UINT64_MAX;
}

static Disk measure_disk(const char *path)
{
    return (Disk){path, MIN(free_bytes(path) / 4, RESERVE_BYTES)};
}

/* The machine's, or a container's share of it. */
static uint64_t memory_bytes(void)
{
    uint64_t size_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    char text[32] = "";
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re");
    uint64_t share_bytes = file && fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    if (file)
        fclose(file);
    return share_bytes ? MIN(size_bytes, share_bytes) : size_bytes;
}

Room room_measure(const char *spool_path, const char *trace_path)
{
    return (Room){measure_disk(spool_path), measure_disk(trace_path),
                  MIN(memory_bytes() / 2 / ROW_BYTES, ROW_LIMIT)};
}

const char *room_shortage(const Room *room, const Trace *trace)
{
    if (free_bytes(room->spool.path) < room->spool.reserve_bytes)
        return "the spool's disk (TMPDIR) was nearly full";
    if (free_bytes(room->trace.path) < room->trace.reserve_bytes)
        return "the trace's disk was nearly full";
    if ((uint64_t)trace->calls.count + trace->ops.count + trace->ranges.count > room->row_limit)
        return "the trace had grown as large as this machine can analyse";
    return NULL;
}
