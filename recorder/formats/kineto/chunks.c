#include "formats/kineto/chunks.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/memory.h"

enum {
    CHUNK_BYTES = 256 << 10,
    CHUNK_COUNT = 8,
    /* Traces shrink 10 to 50 times; gzip can reach 1,000 on a file made to waste time. */
    RATIO_LIMIT = 250,
    RATIO_FREE_BYTES = 64 << 20,
};

typedef struct {
    int length;
    int status;      /* zlib's */
    uint64_t offset; /* in the file, after this chunk */
    char bytes[CHUNK_BYTES];
} Chunk;

struct Chunks {
    const char *path;
    Progress *progress;
    gzFile file;
    pthread_t thread;
    sem_t filled, vacant;
    atomic_bool closing;
    bool ended;
    uint64_t taken, offset, total_bytes;
    Chunk ring[CHUNK_COUNT];
};

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static void *fill(void *argument)
{
    Chunks *chunks = argument;
    bool more = true;
    for (size_t i = 0; more; i++) {
        wait_for(&chunks->vacant);
        if (chunks->closing)
            break;
        Chunk *chunk = &chunks->ring[i % CHUNK_COUNT];
        chunk->length = gzread(chunks->file, chunk->bytes, CHUNK_BYTES);
        gzerror(chunks->file, &chunk->status);
        chunk->offset = (uint64_t)gzoffset(chunks->file);
        more = chunk->length > 0;
        sem_post(&chunks->filled);
    }
    return NULL;
}

Chunks *chunks_open(const char *path, Progress *progress, Error *err)
{
    struct stat status;
    gzFile file = stat(path, &status) == 0 ? gzopen(path, "rbe") : NULL;
    if (!file) {
        error_set(err, "cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    gzbuffer(file, CHUNK_BYTES / 8);
    progress_begin(progress, "Importing", (uint64_t)status.st_size);
    Chunks *chunks = memory_zeroed(1, sizeof *chunks);
    chunks->path = path;
    chunks->progress = progress;
    chunks->file = file;
    sem_init(&chunks->filled, 0, 0);
    sem_init(&chunks->vacant, 0, CHUNK_COUNT);
    if (pthread_create(&chunks->thread, NULL, fill, chunks) != 0)
        memory_exhausted();
    return chunks;
}

bool chunks_next(Chunks *chunks, const char **bytes, size_t *length, Error *err)
{
    *bytes = "";
    *length = 0;
    if (chunks->ended)
        return true;
    if (chunks->taken > 0)
        sem_post(&chunks->vacant);
    wait_for(&chunks->filled);
    const Chunk *chunk = &chunks->ring[chunks->taken++ % CHUNK_COUNT];
    chunks->ended = chunk->length <= 0;
    if (chunk->status != Z_OK)
        return error_set(err, "%s %s; copy it again", chunks->path,
                         chunk->status == Z_BUF_ERROR ? "is cut short"
                         : chunk->status == Z_ERRNO   ? "cannot be read"
                                                      : "is damaged (it does not unpack)");
    if (!progress_advance(chunks->progress, chunk->offset - chunks->offset))
        return error_set(err, "reading %s was cancelled", chunks->path);
    chunks->offset = chunk->offset;
    chunks->total_bytes += (uint64_t)chunk->length;
    if (chunks->total_bytes > RATIO_FREE_BYTES + chunks->offset * RATIO_LIMIT)
        return error_set(err,
                         "%s unpacks to over %d times its size, which no trace does; if you trust "
                         "it, unpack it first",
                         chunks->path, RATIO_LIMIT);
    *bytes = chunk->bytes;
    *length = (size_t)chunk->length;
    return true;
}

void chunks_close(Chunks *chunks)
{
    chunks->closing = true;
    sem_post(&chunks->vacant);
    pthread_join(chunks->thread, NULL);
    sem_destroy(&chunks->filled);
    sem_destroy(&chunks->vacant);
    gzclose(chunks->file);
    free(chunks);
}
