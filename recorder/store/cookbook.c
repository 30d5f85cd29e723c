#include "store/cookbook.h"

#include <string.h>

/* Each recipe is a line "-- NAME: QUESTION" and a statement. An empty line parts them. */
extern const char store_cookbook_sql[];

/* Takes the text up to `separator`, or all that is left, and steps past it. */
static void take(Recipe *recipe, Text *field, const char *separator)
{
    const char *start = store_cookbook_sql + recipe->next, *end = strstr(start, separator);
    text_clear(field);
    text_add_bytes(field, start, end ? (size_t)(end - start) : strlen(start) - 1);
    recipe->next += field->length + (end ? strlen(separator) : 1);
}

bool cookbook_next(Recipe *recipe)
{
    if (!store_cookbook_sql[recipe->next]) {
        cookbook_free(recipe);
        return false;
    }
    recipe->next += strlen("-- ");
    take(recipe, &recipe->name, ": ");
    take(recipe, &recipe->question, "\n");
    take(recipe, &recipe->sql, "\n\n");
    return true;
}

bool cookbook_find(Recipe *recipe, const char *name)
{
    *recipe = (Recipe){0};
    while (cookbook_next(recipe))
        if (strcmp(recipe->name.bytes, name) == 0)
            return true;
    return false;
}

void cookbook_free(Recipe *recipe)
{
    text_free(&recipe->name);
    text_free(&recipe->question);
    text_free(&recipe->sql);
    recipe->next = 0;
}
