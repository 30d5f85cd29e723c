#include "cli/query/script.h"

#include <string.h>

#include "base/decoder.h"
#include "store/cookbook.h"

enum { SCRIPT_LIMIT_BYTES = 16 << 20 };

bool script_read(Text *sql, const char *path, Error *err)
{
    return decoder_read_file(sql, path, SCRIPT_LIMIT_BYTES, err);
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
