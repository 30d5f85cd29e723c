#include "formats/kind.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/decoder.h"
#include "base/memory.h"
#include "store/database.h"

enum { HEAD_BYTES = 512 };

#define MAGIC(bytes) (bytes), sizeof(bytes) - 1
#define NSYS_OTHER_TYPE "is not SQLite; of Nsight Systems' exports, use 'nsys export --type sqlite'"

static const struct {
    size_t offset;
    const char *magic;
    size_t length;
    const char *problem;
} unreadable[] = {
    {0, MAGIC("\3757zXZ"), "is compressed with xz; unpack it with 'xz -dk'"},
    {0, MAGIC("\x28\xb5\x2f\xfd"), "is compressed with zstd; unpack it with 'zstd -d'"},
    {0, MAGIC("BZh"), "is compressed with bzip2; unpack it with 'bzip2 -dk'"},
    {0, MAGIC("PK\3\4"), "is a zip archive; unpack it with 'unzip'"},
    {257, MAGIC("ustar"), "is a tar archive; unpack it with 'tar -xf'"},
    {0, MAGIC("\x89HDF"), NSYS_OTHER_TYPE},
    {0, MAGIC("\xff\xff\xff\xff"), NSYS_OTHER_TYPE}, /* Arrow */
    {0, MAGIC("PAR1"), NSYS_OTHER_TYPE},
    {0, MAGIC("version https://git-lfs"), "is a Git LFS pointer; fetch it with 'git lfs pull'"},
    {0, MAGIC("\177ELF"), "is a program, not a trace; run it under 'streamscope record'"},
};

static bool refuse(const char *path, const char *head, Error *err)
{
    /* Their format is closed, so a name is evidence too. */
    if (text_starts_with(head, "NVIDIA Tegra Profiler Report") ||
        text_ends_with(path, ".nsys-rep") || text_ends_with(path, ".qdrep"))
        return error_set(err,
                         "%s is an Nsight Systems report, which only nsys reads; run 'nsys export "
                         "--type sqlite %s' and open the .sqlite file",
                         path, path);
    if (text_ends_with(path, ".qdstrm"))
        return error_set(err,
                         "%s is a raw Nsight Systems stream; run 'QdstrmImporter -i %s', then "
                         "'nsys export --type sqlite' on the report, and open the .sqlite file",
                         path, path);
    for (size_t i = 0; i < COUNT_OF(unreadable); i++)
        if (memcmp(head + unreadable[i].offset, unreadable[i].magic, unreadable[i].length) == 0)
            return error_set(err, "%s %s", path, unreadable[i].problem);
    return error_set(err,
                     "%s is not a trace: expected a streamscope trace, an Nsight Systems SQLite "
                     "export or PyTorch's JSON",
                     path);
}

/* Asks SQLite, since a trace that is being recorded may have its header only in its log. */
static FileKind kind_of_database(const char *path)
{
    Error ignored; /* the reader will meet the same, and say more */
    sqlite3 *db = database_open(path, SQLITE_OPEN_READONLY, &ignored);
    sqlite3_int64 application;
    bool is_other = db && database_integer(db, "PRAGMA application_id", &application) &&
                    application != STORE_APPLICATION_ID;
    sqlite3_close(db);
    return is_other ? FILE_OTHER_DATABASE : FILE_TRACE;
}

static bool may_be_json(const char *head, size_t length)
{
    Decoder decoder = {0};
    Text text = {0};
    decoder_add(&decoder, &text, head, length);
    size_t blanks = strspn(text_string(&text), " \t\r\n");
    char first = text_string(&text)[blanks];
    bool may = first == '{' || first == '[' || (blanks == text.length && length == HEAD_BYTES);
    text_free(&text);
    decoder_free(&decoder);
    return may;
}

bool kind_of_file(const char *path, FileKind *kind, Error *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(err, "%s is %s; name a trace file", path,
                         S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return error_set(err, "cannot open %s: %s", path, strerror(errno));
    char head[HEAD_BYTES + 1] = "";
    int length = gzread(file, head, HEAD_BYTES);
    bool gzipped = !gzdirect(file);
    if (gzclose(file) != Z_OK && length < HEAD_BYTES)
        length = -1;
    if (length < 0)
        return error_set(err, "%s is damaged or cut short; copy it again", path);
    if (length == 0)
        return error_set(err, "%s is empty", path);

    if (strcmp(head, "SQLite format 3") == 0) {
        *kind = kind_of_database(path);
        return !gzipped ||
               error_set(err, "%s is a compressed database; unpack it with 'gzip -dk'", path);
    }
    if (text_starts_with(head, "{\"data\":[\""))
        return error_set(err, "%s " NSYS_OTHER_TYPE, path);
    *kind = FILE_JSON;
    return may_be_json(head, (size_t)length) || refuse(path, head, err);
}
