#include "open/open.h"

#include <sys/stat.h>

#include "analysis/analysis.h"
#include "formats/kind.h"
#include "formats/kineto/kineto.h"
#include "formats/nsys/nsys.h"
#include "store/database.h"
#include "trace/merge.h"
#include "trace/slice.h"

static void note_if_unfinished(Trace *trace)
{
    const Info *info = trace_info(trace);
    if (info->analysed || info->source != SOURCE_RECORDED)
        return;
    trace_note(trace, "The recording was cut short, or is still going on.%s",
               info->spool ? " If it has ended, 'streamscope recover' may add more." : "");
    trace_info(trace)->cut_short = true;
}

static bool load_own(Trace *trace, const char *path, ReadDepth depth, Progress *progress,
                     Error *err)
{
    if (!reader_load(trace, path, depth, progress, err))
        return false;
    if (depth == READ_BRIEF && !trace_info(trace)->analysed) {
        trace_free(trace);
        return load_own(trace, path, READ_RECORDING, progress, err);
    }
    note_if_unfinished(trace);
    return true;
}

static bool load(Trace *trace, const char *path, ReadDepth depth, Progress *progress, Error *err)
{
    *trace = (Trace){0};
    FileKind kind;
    if (!kind_of_file(path, &kind, err))
        return false;
    if (kind == FILE_JSON)
        return kineto_load(trace, path, progress, err);
    if (kind == FILE_OTHER_DATABASE)
        return nsys_load(trace, path, progress, err);
    return load_own(trace, path, depth, progress, err);
}

static bool load_together(Trace *trace, char *const *paths, size_t count, Progress *progress,
                          Error *err)
{
    *trace = (Trace){0};
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (open_is_same_file(paths[i], paths[j]))
                return error_set(err, "%s is named twice; name each trace once", paths[i]);
    Trace *parts = memory_zeroed(count, sizeof *parts);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = load(&parts[i], paths[i], READ_RECORDING, progress, err);
    ok = ok && trace_merge(trace, parts, count, err);
    for (size_t i = 0; i < count; i++)
        trace_free(&parts[i]);
    free(parts);
    return ok;
}

bool open_traces(Trace *trace, char *const *paths, size_t count, const OpenOptions *options,
                 Error *err)
{
    bool anew = options->reanalyse || options->range || count > 1;
    if (count > 1 ? !load_together(trace, paths, count, options->progress, err)
                  : !load(trace, paths[0], anew ? READ_RECORDING : options->depth,
                          options->progress, err))
        return false;
    if (options->range) {
        Trace whole = *trace;
        bool ok = trace_slice(trace, &whole, options->range, err);
        trace_free(&whole);
        if (!ok)
            return false;
    }
    if (anew || !trace_info(trace)->analysed) {
        progress_begin(options->progress, "Analysing", 0);
        analysis_run(trace);
    }
    return true;
}

bool open_trace(Trace *trace, const char *path, const OpenOptions *options, Error *err)
{
    return open_traces(trace, (char *const *)&path, 1, options, err);
}

bool open_is_finished_trace(const char *path)
{
    Error ignored; /* opening it will say what is wrong */
    FileKind kind;
    if (!kind_of_file(path, &kind, &ignored) || kind != FILE_TRACE)
        return false;
    sqlite3 *db = database_open(path, SQLITE_OPEN_READONLY, &ignored);
    sqlite3_int64 version, analysed;
    bool finished = db && database_integer(db, "PRAGMA user_version", &version) &&
                    version <= STORE_FORMAT_VERSION && database_has_table(db, "info") &&
                    database_integer(db, "SELECT analysed FROM info", &analysed) && analysed;
    sqlite3_close(db);
    return finished;
}

bool open_is_same_file(const char *path, const char *other_path)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other_path, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
