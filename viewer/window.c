#include "window.h"

#include <SDL.h>
#include <math.h>
#include <time.h>

#include "base/units.h"
#include "panels/panels.h"
#include "state/dump.h"
#include "state/input.h"
#include "state/layout.h"

enum {
    GLIDE_FRAME_MS = 8,
    JOB_POLL_MS = 4,
    DROP_SETTLE_MS = 60,
    PROGRESS_FRAME_NS = 60000000,
    LEAST_WIDTH_PX = 480,
    LEAST_HEIGHT_PX = 320,
    LEAST_SCREEN_PT = 640, /* of height, that scaling leaves */
    MOVE_KEYS = 4,
    FIRST_REPEAT_NS = 160000000,
    REPEAT_NS = 50000000,
};

/* These repeat by our clock: the desktop's pauses first, and repeats only one key. */
static const char *const move_keys[MOVE_KEYS] = {"W", "A", "S", "D"};

typedef struct {
    App *app;
    SDL_Window *window;
    float
        density; /* pixels for each of the desktop's units: 2 on a Retina or Wayland HiDPI screen */
    char *dropped[2];   /* until the drop is complete */
    unsigned modifiers; /* as of the event in hand; SDL's own state is as of the last one queued */
    int64_t repeat_ns[MOVE_KEYS]; /* when each key that is held down acts again; 0 if it is up */
    SDL_Cursor *cursors[SDL_NUM_SYSTEM_CURSORS];
    const Timeline *titled;
    bool roaming; /* at the last frame, and through every event since */
} Window;

static void name_key(char *name, size_t size_bytes, SDL_Keysym key)
{
    static const struct {
        SDL_Keycode code;
        const char *name;
    } renamed[] = {{SDLK_RETURN, "Enter"}, {SDLK_KP_ENTER, "Enter"}};
    bool control = key.mod & (KMOD_CTRL | KMOD_GUI);
    /* A layout without Latin letters goes by where the keys are. */
    bool foreign = key.sym >= 0x370 && !(key.sym & SDLK_SCANCODE_MASK);
    const char *bare = foreign ? SDL_GetScancodeName(key.scancode) : SDL_GetKeyName(key.sym);
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        bare = key.sym == renamed[i].code ? renamed[i].name : bare;
    /* Symbols arrive as text, which has the layout's Shift and AltGr applied. */
    bool symbol = strlen(bare) == 1 && !SDL_isupper(*bare);
    *name = '\0';
    if ((control || !symbol) && !(key.mod & (KMOD_ALT | KMOD_MODE)))
        snprintf(name, size_bytes, "%s%s%s", control ? "Ctrl+" : "",
                 key.mod & KMOD_SHIFT && !symbol ? "Shift+" : "", bare);
}

static void handle_key(Window *window, const SDL_KeyboardEvent *event)
{
    App *app = window->app;
    char name[48], bare[48];
    name_key(name, sizeof name, event->keysym);
    name_key(bare, sizeof bare, (SDL_Keysym){event->keysym.scancode, .sym = event->keysym.sym});
    window->modifiers = event->keysym.mod;
    for (size_t i = 0; i < MOVE_KEYS; i++) {
        if (strcmp(bare, move_keys[i]) != 0)
            continue;
        if (event->repeat && window->repeat_ns[i])
            return;
        bool moves = event->state && app->focus == FOCUS_TIMELINE && strcmp(name, bare) == 0;
        window->repeat_ns[i] = moves ? units_now_ns() + FIRST_REPEAT_NS : 0;
    }
    if (!event->state || !*name)
        return;
    if (strcmp(name, "Ctrl+V") == 0 || strcmp(name, "Shift+Insert") == 0) {
        char *text = SDL_GetClipboardText();
        input_paste(app, text);
        SDL_free(text);
    } else {
        input_key(app, name);
    }
}

/* Returns whether any key is held. */
static bool repeat_keys(Window *window)
{
    bool held = false;
    for (size_t i = 0; i < MOVE_KEYS; i++) {
        held |= window->repeat_ns[i] != 0;
        if (window->repeat_ns[i] && units_now_ns() >= window->repeat_ns[i]) {
            window->repeat_ns[i] = units_now_ns() + REPEAT_NS;
            input_key(window->app, move_keys[i]);
        }
    }
    return held;
}

static void move_pointer(const Window *window, int x, int y)
{
    input_move(window->app, (int)((float)x * window->density), (int)((float)y * window->density));
}

static void add_dropped(Window *window, char *path)
{
    char **place = &window->dropped[window->dropped[0] != NULL];
    SDL_free(*place);
    *place = path;
}

static void finish_drop(Window *window)
{
    /* The pointer's place arrives only once the other program lets go of it. SDL's global state
     * would not do: it is stale under X11, and unknown under Wayland. */
    int x = -1, y = -1;
    SDL_Delay(DROP_SETTLE_MS);
    SDL_PumpEvents();
    if (SDL_GetMouseFocus())
        SDL_GetMouseState(&x, &y);
    move_pointer(window, x, y);
    if (window->dropped[0])
        input_drop(window->app, window->dropped[0], window->dropped[1]);
    for (size_t i = 0; i < COUNT_OF(window->dropped); i++) {
        SDL_free(window->dropped[i]);
        window->dropped[i] = NULL;
    }
}

static void handle(Window *window, const SDL_Event *event)
{
    App *app = window->app;
    bool shift = window->modifiers & KMOD_SHIFT;
    switch (event->type) {
    case SDL_QUIT:
        app->quitting = true;
        break;
    case SDL_KEYDOWN:
    case SDL_KEYUP:
        handle_key(window, &event->key);
        break;
    case SDL_TEXTINPUT:
        if (!(window->modifiers & KMOD_LCTRL))
            input_text(app, event->text.text);
        break;
    case SDL_MOUSEMOTION:
        move_pointer(window, event->motion.x, event->motion.y);
        break;
    case SDL_MOUSEBUTTONDOWN:
        move_pointer(window, event->button.x, event->button.y);
        if (event->button.button <= SDL_BUTTON_RIGHT)
            input_press(app, (Button)(event->button.button - SDL_BUTTON_LEFT), event->button.clicks,
                        shift);
        break;
    case SDL_MOUSEBUTTONUP:
        input_release(app);
        break;
    case SDL_MOUSEWHEEL:
        input_wheel(app, event->wheel.preciseX, event->wheel.preciseY, shift);
        break;
    case SDL_DROPCOMPLETE:
        finish_drop(window);
        break;
    case SDL_DROPFILE:
        add_dropped(window, event->drop.file);
        break;
    case SDL_DROPTEXT:
        input_paste(app, event->drop.file);
        SDL_free(event->drop.file);
        break;
    case SDL_WINDOWEVENT:
        if (event->window.event == SDL_WINDOWEVENT_LEAVE && !app->pointer.drag)
            input_move(app, -1, -1);
        break;
    default:
        break;
    }
}

/* Blocks while nothing is going on. Returns whether there was an event. */
static bool take_events(Window *window)
{
    const App *app = window->app;
    SDL_Event event;
    bool any = !repeat_keys(window) && !app_is_busy(app)
                   ? SDL_WaitEvent(&event)
                   : SDL_WaitEventTimeout(&event, view_is_moving(&app->view) ? GLIDE_FRAME_MS
                                                                             : JOB_POLL_MS);
    /* A click is judged by what is on screen, so a frame follows each one. */
    for (bool more = any; more; more = event.type != SDL_MOUSEBUTTONDOWN && SDL_PollEvent(&event)) {
        handle(window, &event);
        window->roaming &=
            (event.type == SDL_MOUSEMOTION || event.type == SDL_MOUSEWHEEL) && app_is_roaming(app);
    }
    return any;
}

static SDL_SystemCursor choose_cursor(const App *app)
{
    const Pointer *pointer = &app->pointer;
    HotKind kind =
        pointer->drag ? pointer->pressed.kind : layout_hotspot_at(app, pointer->x, pointer->y).kind;
    if (pointer->drag == DRAG_PAN)
        return SDL_SYSTEM_CURSOR_SIZEALL;
    if (pointer->drag == DRAG_RANGE ||
        (!kind && app_timeline(app) &&
         rect_contains(rect_intersect(app->layout.ruler, app->layout.plot), pointer->x,
                       pointer->y)))
        return SDL_SYSTEM_CURSOR_SIZEWE;
    return kind == HOT_SPLITTER            ? SDL_SYSTEM_CURSOR_SIZENS
           : kind == HOT_FIELD             ? SDL_SYSTEM_CURSOR_IBEAM
           : kind && kind != HOT_SCROLLBAR ? SDL_SYSTEM_CURSOR_HAND
                                           : SDL_SYSTEM_CURSOR_ARROW;
}

static void set_cursor(Window *window)
{
    SDL_SystemCursor wanted = choose_cursor(window->app);
    if (!window->cursors[wanted])
        window->cursors[wanted] = SDL_CreateSystemCursor(wanted);
    if (window->cursors[wanted] && window->cursors[wanted] != SDL_GetCursor())
        SDL_SetCursor(window->cursors[wanted]);
}

static void tell_desktop(Window *window)
{
    App *app = window->app;
    set_cursor(window);
    if (app->clipboard.length)
        SDL_SetClipboardText(app->clipboard.bytes);
    text_clear(&app->clipboard);
    if (window->titled == app_timeline(app) || !app->panes[PANE_MAIN].path)
        return;
    Text title = {0};
    text_add_printable(&title, text_base_name(app->panes[PANE_MAIN].path));
    text_add(&title, " - streamscope");
    SDL_SetWindowTitle(window->window, title.bytes);
    text_free(&title);
    window->titled = app_timeline(app);
}

/* Follows the window's size, and its density as it moves between screens. */
static SDL_Surface *fit_surface(Window *window, Error *err)
{
    App *app = window->app;
    SDL_Surface *surface = SDL_GetWindowSurface(window->window);
    if (!surface) {
        error_set(err, "cannot draw in the window: %s", SDL_GetError());
        return NULL;
    }
    int width;
    SDL_GetWindowSize(window->window, &width, NULL);
    float density = MAX(roundf(4 * (float)surface->w / (float)width) / 4, 1);
    app->scale *= density / window->density;
    window->density = density;
    window->roaming &= app->width_px == surface->w && app->height_px == surface->h;
    app->width_px = surface->w;
    app->height_px = surface->h;
    return surface;
}

static void present(Window *window, Painter *painter, SDL_Surface *surface)
{
    /* Remote desktops may have 16 bits a pixel. */
    bool direct = surface->format->BytesPerPixel == 4 && surface->format->Rmask == 0xff0000;
    SDL_Surface *target = direct ? surface
                                 : SDL_CreateRGBSurfaceWithFormat(0, surface->w, surface->h, 32,
                                                                  SDL_PIXELFORMAT_RGB888);
    if (!target)
        memory_exhausted();
    painter->canvas = (Canvas){target->pixels, target->w, target->h, .pitch = target->pitch / 4};
    App *app = window->app;
    Rect part = app->layout.timeline;
    if (direct && window->roaming && app_is_roaming(app)) {
        screen_redraw_timeline(painter);
        SDL_UpdateWindowSurfaceRects(window->window, &(SDL_Rect){part.x, part.y, part.w, part.h},
                                     1);
        return;
    }
    screen_draw(painter, app, &app->drawn);
    window->roaming = app_is_roaming(app);
    if (!direct) {
        SDL_BlitSurface(target, NULL, surface, NULL);
        SDL_FreeSurface(target);
    }
    SDL_UpdateWindowSurface(window->window);
}

static int64_t thread_cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static bool run_frames(Window *window, const Options *options, Painter *painter, FILE *log,
                       Error *err)
{
    App *app = window->app;
    bool applied = false, stirred = true;
    for (int64_t drawn_ns = 0; !app->quitting; stirred = take_events(window)) {
        FrameCost cost = {.start_ns = units_now_ns(), .cpu_ns = thread_cpu_ns()};
        SDL_Surface *surface = fit_surface(window, err);
        if (!surface)
            return false;
        /* After a rest, a glide begins with one frame's step and not the whole rest's. */
        int64_t elapsed_ns = cost.start_ns - drawn_ns;
        stirred |=
            app_update(app, elapsed_ns > PROGRESS_FRAME_NS ? GLIDE_FRAME_MS * 2000000 : elapsed_ns);
        if (!applied && app_timeline(app) && !app_is_busy(app)) {
            applied = stirred = true;
            window->roaming = false;
            if (!options_apply(options, app, err))
                return false;
            app_update(app, 0);
        }
        if (!stirred && elapsed_ns < PROGRESS_FRAME_NS)
            continue;
        tell_desktop(window);
        present(window, painter, surface);
        drawn_ns = cost.start_ns;
        cost.wall_ns = units_now_ns() - cost.start_ns;
        cost.cpu_ns = thread_cpu_ns() - cost.cpu_ns;
        if (log)
            dump_state(log, app, cost);
        if (app->quitting)
            break;
    }
    return !*app->failure.message || app_timeline(app) ||
           error_set(err, "%s", app->failure.message);
}

static bool is_driver(const char *name)
{
    return strcmp(SDL_GetCurrentVideoDriver(), name) == 0;
}

/* The density that the user chose for an X11 desktop, which SDL does not pass on; or 0. */
static float chosen_dpi(void)
{
    void *library = SDL_LoadObject("libX11.so.6");
    if (!library)
        return 0;
    void *(*open_display)(const char *) = SDL_LoadFunction(library, "XOpenDisplay");
    char *(*get_default)(void *, const char *, const char *) =
        SDL_LoadFunction(library, "XGetDefault");
    int (*close_display)(void *) = SDL_LoadFunction(library, "XCloseDisplay");
    void *display = open_display && get_default && close_display ? open_display(NULL) : NULL;
    const char *text = display ? get_default(display, "Xft", "dpi") : NULL;
    float dpi = text ? strtof(text, NULL) : 0;
    if (display)
        close_display(display);
    SDL_UnloadObject(library);
    return dpi > 0 ? dpi : 0;
}

/* X11 leaves scaling to each program. Elsewhere the window's density does it. */
static float desktop_scale(SDL_Rect screen)
{
    if (!is_driver("x11"))
        return 1;
    float dpi = chosen_dpi();
    if (dpi == 0 && (SDL_GetDisplayDPI(0, NULL, &dpi, NULL) != 0 || dpi < 144))
        return 1;
    return CLAMP(floorf(MIN(dpi / 96, (float)screen.h / LEAST_SCREEN_PT) * 4) / 4, 1, SCALE_MOST);
}

static bool start_video(const Options *options, Error *err)
{
    const char *display = getenv("DISPLAY"), *wayland = getenv("WAYLAND_DISPLAY");
    bool named = (display && *display) || (wayland && *wayland) || getenv("SDL_VIDEODRIVER");
    SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    /* With no display to reach, SDL falls back on drivers that show nothing. */
    if (!named || SDL_Init(SDL_INIT_VIDEO) != 0 ||
        (!getenv("SDL_VIDEODRIVER") && (is_driver("offscreen") || is_driver("dummy"))))
        return error_set(
            err,
            "%s; draw a picture with 'streamscope view %s --png timeline.png', connect "
            "with 'ssh -X', or copy the trace to a machine with a screen",
            named ? "cannot connect to the display" : "there is no display",
            options->paths[0] ? options->paths[0] : "FILE");
    if (is_driver("x11")) /* shared memory is quicker than a trip through OpenGL */
        SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
    return true;
}

/* Three streams, with a barrier across them. */
static void set_icon(SDL_Window *window)
{
    enum { SIDE_PX = 64 };
    uint32_t pixels[SIDE_PX * SIDE_PX] = {0};
    Canvas canvas = {pixels, SIDE_PX, SIDE_PX, SIDE_PX, {0, 0, SIDE_PX, SIDE_PX}};
    canvas_rounded(&canvas, canvas.clip, 12, theme_dark.panel);
    for (int i = 0; i < 3; i++)
        canvas_rounded(&canvas, (Rect){i == 0 ? 7 : 37, 11 + 15 * i, 20, 12}, 2,
                       theme_dark.styles[i == 2 ? STYLE_PAGEABLE : STYLE_KERNEL]);
    canvas_fill(&canvas, (Rect){30, 7, 4, 50}, theme_dark.styles[STYLE_BARRIER]);
    SDL_Surface *icon = SDL_CreateRGBSurfaceWithFormatFrom(pixels, SIDE_PX, SIDE_PX, 32,
                                                           4 * SIDE_PX, SDL_PIXELFORMAT_ARGB8888);
    SDL_SetWindowIcon(window, icon);
    SDL_FreeSurface(icon);
}

static bool create(Window *window, const Options *options, Error *err)
{
    App *app = window->app;
    SDL_Rect screen = {0, 0, DEFAULT_WIDTH_PT, DEFAULT_HEIGHT_PT};
    SDL_GetDisplayUsableBounds(0, &screen);
    if (options->scale == 0)
        app->scale = desktop_scale(screen);
    int width = MIN(app_px(app, DEFAULT_WIDTH_PT), screen.w * 19 / 20);
    int height = MIN(app_px(app, DEFAULT_HEIGHT_PT), screen.h * 9 / 10);
    window->window = SDL_CreateWindow("streamscope", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                      options->width_pt ? app_px(app, options->width_pt) : width,
                                      options->height_pt ? app_px(app, options->height_pt) : height,
                                      SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
    if (!window->window)
        return error_set(err, "cannot open a window: %s; try --png", SDL_GetError());
    set_icon(window->window);
    SDL_SetWindowMinimumSize(window->window, LEAST_WIDTH_PX, LEAST_HEIGHT_PX);
    return true;
}

bool window_run(const Options *options, App *app, Painter *painter, FILE *log, Error *err)
{
    Window window = {app, .density = 1};
    app->previews = true;
    options_open(options, app); /* meanwhile, the window opens */
    /* The window goes with the process. SDL wakes itself through a second connection to X, and
     * destroying the window while such a message is on its way is a fatal X error. */
    return start_video(options, err) && create(&window, options, err) &&
           run_frames(&window, options, painter, log, err);
}
