#include "cli/query/script.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "store/cookbook.h"

enum { SCRIPT_LIMIT_MIB = 16 };

static bool read_lines(Text *sql, FILE *file, const char *name, Error *err)
{
    for (int byte, last = 0; (byte = getc(file)) != EOF; last = byte) {
        if (byte == 0)
            return error_set(err, "%s is not UTF-8 text; save the SQL as UTF-8", name);
        if (sql->length == SCRIPT_LIMIT_MIB << 20)
            return error_set(err, "%s is longer than the limit for SQL, %d MiB", name,
                             SCRIPT_LIMIT_MIB);
        if (byte != '\n' || last != '\r')
            text_add_bytes(sql, &(char){(char)(byte == '\r' ? '\n' : byte)}, 1);
    }
    return !ferror(file) || error_set(err, "cannot read %s: %s", name, strerror(errno));
}

bool script_read(Text *sql, const char *path, Error *err)
{
    if (strcmp(path, "-") == 0)
        return read_lines(sql, stdin, "standard input", err);
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(err, "cannot open %s: %s", path, strerror(errno));
    bool ok = read_lines(sql, file, path, err);
    fclose(file);
    return ok;
}

bool script_resolve(Text *sql, const char *operand, Error *err)
{
    Recipe recipe;
    if (cookbook_find(&recipe, operand)) {
        text_add(sql, recipe.sql.bytes);
        cookbook_free(&recipe);
        return true;
    }
    if (strcmp(operand, "-") == 0 ||
        (text_ends_with(operand, ".sql") && !strcasestr(operand, "select ")))
        return script_read(sql, operand, err);
    if (*operand && !operand[strspn(operand, "abcdefghijklmnopqrstuvwxyz_")])
        text_add(sql, "SELECT * FROM ");
    else if (*operand == '.' ||
             (*operand && !operand[strspn(operand, "abcdefghijklmnopqrstuvwxyz-")]))
        return error_set(err,
                         "'%s' is neither SQL nor a query's name; 'streamscope query --list' lists "
                         "the names, and --schema the views",
                         operand);
    text_add(sql, operand);
    return true;
}
