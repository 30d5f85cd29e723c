#include "picture.h"

#include <png.h>
#include <sys/stat.h>

#include "base/output.h"
#include "panels/panels.h"
#include "state/dump.h"

enum { PIXEL_LIMIT = 8192 * 8192 };

/* A slip such as `--png trace.sqlite` must not cost a trace. */
static bool is_replaceable(const char *path, Error *err)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    png_image image = {.version = PNG_IMAGE_VERSION};
    bool is_png = png_image_begin_read_from_file(&image, path);
    png_image_free(&image);
    return is_png || error_set(err, "%s exists and is not a PNG; name another file", path);
}

static bool draw(const Options *options, App *app, Painter *painter, const char *path, Error *err)
{
    options_open(options, app);
    app_settle(app);
    if (*app->failure.message)
        return error_set(err, "%s", app->failure.message);
    if (!options_apply(options, app, err))
        return false;
    app_settle(app);
    if (*app->answer.failure.message)
        return error_set(err, "%s", app->answer.failure.message);

    Canvas *canvas = &painter->canvas;
    *canvas =
        (Canvas){memory_zeroed((size_t)app->width_px * (size_t)app->height_px, sizeof(uint32_t)),
                 app->width_px, app->height_px, .pitch = app->width_px};
    screen_draw(painter, app, &app->drawn);
    bool saved = canvas_save_png(canvas, path, err);
    free(canvas->pixels);
    return saved;
}

bool picture_run(const Options *options, App *app, Painter *painter, FILE *log, Error *err)
{
    app->width_px = app_px(app, options->width_pt ? options->width_pt : DEFAULT_WIDTH_PT);
    app->height_px = app_px(app, options->height_pt ? options->height_pt : DEFAULT_HEIGHT_PT);
    if ((int64_t)app->width_px * app->height_px > PIXEL_LIMIT)
        return error_set(err,
                         "the picture would have over 8192 x 8192 pixels; lower --size or --scale");
    Output output;
    if (!is_replaceable(options->png, err) || !output_begin(&output, options->png, true, err))
        return false;
    bool drawn = draw(options, app, painter, output.draft_path, err);
    if (log)
        dump_state(log, app, (FrameCost){0});
    return output_end(&output, drawn, err);
}
