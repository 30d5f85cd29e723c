#include "store/hint.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

enum { LONGEST_NAME = 64 };

/* The name that is most like a wrong one. */
typedef struct {
    const char *wrong;
    Text best;
    size_t distance;
} Guess;

static size_t edit_distance(const char *a, const char *b)
{
    size_t row[LONGEST_NAME + 1], length = strnlen(b, LONGEST_NAME);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)*a) != b[j - 1]);
            size_t inserted = MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = MIN(inserted, replaced);
        }
    }
    return row[length];
}

/* A name that only lacks its ending, as `start` does, is nearer than any misspelling. */
static void consider(Guess *guess, const char *name)
{
    size_t length = strlen(guess->wrong);
    bool is_start = length >= 3 && sqlite3_strnicmp(name, guess->wrong, (int)length) == 0;
    size_t distance =
        strlen(name) == length || !is_start ? 2 * edit_distance(guess->wrong, name) : 1;
    if (distance > 0 && distance <= MIN(length, 4) &&
        (!guess->distance || distance < guess->distance)) {
        text_clear(&guess->best);
        text_add(&guess->best, name);
        guess->distance = distance;
    }
}

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static bool has_word(const char *sql, const char *word)
{
    for (const char *at = sql; *word && (at = strcasestr(at, word)); at++)
        if ((at == sql || !is_word_character(at[-1])) && !is_word_character(at[strlen(word)]))
            return true;
    return false;
}

static void list_columns(Text *list, Guess *guess, sqlite3 *db, const char *table)
{
    char *sql = sqlite3_mprintf("SELECT * FROM \"%w\"", table);
    sqlite3_stmt *select = NULL;
    sqlite3_prepare_v2(db, sql, -1, &select, NULL);
    for (int i = 0; i < sqlite3_column_count(select); i++) {
        if (i == 0)
            text_printf(list, " The columns of %s:", table);
        text_printf(list, " %s%c", sqlite3_column_name(select, i),
                    i + 1 < sqlite3_column_count(select) ? ',' : '.');
        consider(guess, sqlite3_column_name(select, i));
    }
    sqlite3_finalize(select);
    sqlite3_free(sql);
}

void hint_add(Text *message, sqlite3 *db, const char *sql)
{
    bool is_column = text_starts_with(text_string(message), "no such column: ");
    if (!is_column && !text_starts_with(text_string(message), "no such table: "))
        return;
    const char *dot = strrchr(message->bytes, '.');
    Guess guess = {.wrong = dot ? dot + 1 : strchr(message->bytes, ':') + 2};
    Text list = {0};
    sqlite3_stmt *names = NULL;
    sqlite3_prepare_v2(db,
                       is_column ? "SELECT name FROM sqlite_temp_master UNION"
                                   " SELECT name FROM sqlite_master WHERE type = 'table'"
                                 : "SELECT name FROM sqlite_temp_master"
                                   " WHERE name NOT LIKE '%details' ORDER BY name",
                       -1, &names, NULL);
    while (sqlite3_step(names) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(names, 0);
        if (!is_column) {
            text_printf(&list, "%s %s", list.length ? "," : " The views:", name);
            consider(&guess, name);
        } else if (name && has_word(sql, name)) {
            list_columns(&list, &guess, db, name);
        }
    }
    sqlite3_finalize(names);
    if (guess.distance)
        text_printf(message, "; did you mean %s?", guess.best.bytes);
    else
        text_add(message, ".");
    text_add(message, text_string(&list));
    text_free(&list);
    text_free(&guess.best);
}
