/* streamscope-view, which `streamscope view` starts. */
#include <errno.h>
#include <unistd.h>

#include "cli/command.h"
#include "picture.h"
#include "window.h"

/* A mistyped name belongs in the terminal where it was typed, not in a window. */
static bool are_readable(const Options *options, Error *err)
{
    for (size_t i = 0; i < COUNT_OF(options->paths); i++)
        if (options->paths[i] && access(options->paths[i], R_OK) != 0)
            return error_set(err, "cannot read %s: %s", options->paths[i], strerror(errno));
    return true;
}

static bool run(const Options *options, App *app, Error *err)
{
    if (!are_readable(options, err))
        return false;
    FILE *log = options->state_path ? fopen(options->state_path, "wxe") : NULL;
    if (options->state_path && !log)
        return error_set(err, "cannot create %s: %s", options->state_path, strerror(errno));
    Painter painter = {.fonts = fonts_open(err)};
    bool ok = painter.fonts &&
              (options->png ? picture_run : window_run)(options, app, &painter, log, err);
    painter_free(&painter);
    if (log)
        fclose(log);
    return ok;
}

int main(int argc, char **argv)
{
    Error err = {0};
    Options options;
    bool ok = options_parse(&options, argc, argv, &err);
    if (ok && options.help)
        return fputs(options_help, stdout) < 0 ? EXIT_BAD_INPUT : 0;
    App app;
    app_init(&app, DEFAULT_WIDTH_PT, DEFAULT_HEIGHT_PT,
             ok && options.scale > 0 ? options.scale : 1);
    ok = ok && run(&options, &app, &err);
    if (!ok) {
        Text message = {0};
        text_add_printable(&message, err.message);
        fprintf(stderr, "streamscope: %s\n", text_string(&message));
        text_free(&message);
    }
    int status = ok ? 0 : EXIT_BAD_INPUT;
    if (app_is_busy(&app)) /* an analysis cannot be cancelled, and nobody wants its result now */
        _exit(status);
    app_free(&app);
    return status;
}
