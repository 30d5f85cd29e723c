/* Questions that people ask of a trace, with the SQL that answers them. */
#ifndef STORE_COOKBOOK_H
#define STORE_COOKBOOK_H

#include <stdbool.h>
#include <stddef.h>

#include "base/text.h"

/* Start from zero. */
typedef struct {
    Text name;
    Text question;
    Text sql; /* may have parameters, such as :op */
    size_t next;
} Recipe;

/* Moves on to the next recipe. Past the last one it frees `recipe` and returns false. */
bool cookbook_next(Recipe *recipe);

/* If it returns true, the caller frees `recipe`. */
bool cookbook_find(Recipe *recipe, const char *name);

void cookbook_free(Recipe *recipe);

#endif
