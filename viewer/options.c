#include "options.h"

#include "base/units.h"
#include "cli/command.h"
#include "state/ask.h"
#include "state/commands.h"
#include "state/panes.h"
#include "state/select.h"
#include "trace/slice.h"

enum { LEAST_SIDE_PT = 200, MOST_SIDE_PT = 8192 };

const char options_help[] =
    "Usage: streamscope view [FILE [OTHER]] [OPTION...]\n"
    "\n"
    "Opens a trace's timeline, with its findings. FILE is a streamscope trace, an Nsight Systems\n"
    "export or a PyTorch trace. OTHER opens below it, on the same time axis. In the window, ? "
    "lists\n"
    "the keys.\n"
    "\n"
    "Options:\n"
    "  --png OUT         Draw to a file instead; needs no display. Replaces only a PNG\n"
    "  --size WxH        Of the window or the picture (default 1600x900)\n"
    "  --range RANGE     Show this span, such as 10ms:25ms; an NVTX name acts as --only\n"
    "  --only RANGE      Load and analyse just this span, or these NVTX ranges\n"
    "  --finding N       Go to the worst instance of a finding, by number or by rule\n"
    "  --what-if LIST    Predict the run with these findings fixed: numbers, rules, or all\n"
    "  --search NAME     Light up what has NAME in its name\n"
    "  --sql SQL         Run a query in the SQL panel\n"
    "  --do LIST         Run these commands, such as critical-path,fit-work\n"
    "  --theme THEME     dark (default) or light\n"
    "  --scale FACTOR    Pixels for each point, from 0.5 to 4 (default: the display's)\n"
    "  --state FILE      Write a line of JSON for each frame, for scripts and tests\n";

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},          {"png", required_argument, NULL, 'p'},
    {"size", required_argument, NULL, 'z'},    {"range", required_argument, NULL, 'r'},
    {"only", required_argument, NULL, 'o'},    {"finding", required_argument, NULL, 'f'},
    {"what-if", required_argument, NULL, 'w'}, {"search", required_argument, NULL, 's'},
    {"sql", required_argument, NULL, 'q'},     {"do", required_argument, NULL, 'd'},
    {"theme", required_argument, NULL, 't'},   {"scale", required_argument, NULL, 'c'},
    {"state", required_argument, NULL, 'a'},   {0}};

static bool parse_size(Options *options, const char *text, Error *err)
{
    char *rest;
    long width = strtol(text, &rest, 10);
    long height = *rest == 'x' || *rest == 'X' ? strtol(rest + 1, &rest, 10) : 0;
    if (*rest || MIN(width, height) < LEAST_SIDE_PT || MAX(width, height) > MOST_SIDE_PT)
        return error_set(err, "--size takes WIDTHxHEIGHT, each from %d to %d, not '%s'",
                         LEAST_SIDE_PT, MOST_SIDE_PT, text);
    options->width_pt = (int)width;
    options->height_pt = (int)height;
    return true;
}

static bool parse_scale(Options *options, const char *text, Error *err)
{
    char *rest;
    options->scale = strtof(text, &rest);
    return (!*rest && options->scale >= SCALE_LEAST && options->scale <= SCALE_MOST) ||
           error_set(err, "--scale takes a number from 0.5 to 4, not '%s'", text);
}

static bool parse_range(Options *options, const char *text, Error *err)
{
    Span *range = &options->range;
    options->has_range = slice_parse_span(text, &range->start_ns, &range->end_ns);
    if (!options->has_range)
        options->only = text;
    return !options->has_range || span_length(*range) > 0 ||
           error_set(err, "the range %s must end after it starts", text);
}

static bool take_option(Options *options, int option, const char *value, Error *err)
{
    const struct {
        int option;
        const char **field;
    } texts[] = {{'p', &options->png},      {'o', &options->only},      {'f', &options->finding},
                 {'w', &options->what_if},  {'s', &options->search},    {'q', &options->sql},
                 {'d', &options->commands}, {'a', &options->state_path}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (option == texts[i].option)
            *texts[i].field = value;
    options->help |= option == 'h';
    if (option == 't') {
        options->light = strcmp(value, "light") == 0;
        return options->light || strcmp(value, "dark") == 0 ||
               error_set(err, "--theme takes dark or light, not '%s'", value);
    }
    return option == 'z'   ? parse_size(options, value, err)
           : option == 'c' ? parse_scale(options, value, err)
           : option == 'r' ? parse_range(options, value, err)
                           : option != '?';
}

bool options_parse(Options *options, int argc, char **argv, Error *err)
{
    *options = (Options){0};
    argv[0] = "view"; /* as usage errors name it */
    for (int option; (option = command_next_option(argc, argv, ":h", long_options, err)) != -1;)
        if (!take_option(options, option, optarg, err))
            return false;
    size_t count = (size_t)(argc - optind);
    if (!options->help && (count > COUNT_OF(options->paths) || (count == 0 && options->png))) {
        command_usage_error(argv, err, "name one trace, or two to compare");
        return false;
    }
    for (size_t i = 0; i < MIN(count, COUNT_OF(options->paths)); i++)
        options->paths[i] = argv[(size_t)optind + i];
    return true;
}

void options_open(const Options *options, App *app)
{
    app->light = options->light;
    if (options->paths[0])
        panes_open(app, PANE_MAIN, options->paths[0], options->only);
    if (options->paths[1])
        panes_open(app, PANE_SECOND, options->paths[1], options->only);
}

static bool is_called(const Timeline *timeline, Id finding, const char *name)
{
    char *rest;
    return (strtoull(name, &rest, 10) == finding && !*rest) ||
           strcmp(name, rule_labels[timeline->trace.results.findings.rows[finding].rule]) == 0;
}

/* The first finding with that number or rule, or 0. */
static Id find_finding(const Timeline *timeline, const char *name, Error *err)
{
    for (size_t i = 0; i < timeline->listed.count; i++)
        if (is_called(timeline, timeline->listed.items[i], name))
            return timeline->listed.items[i];
    error_set(err, "there is no finding '%s': the trace has %zu; 'streamscope report' lists them",
              name, timeline->listed.count);
    return 0;
}

static bool tick_named(App *app, const char *name, Error *err)
{
    const Timeline *timeline = app_timeline(app);
    if (strcmp(name, "all") == 0) {
        commands_run(app, commands_named("what-if"));
        return true;
    }
    Id first = find_finding(timeline, name, err);
    if (!first)
        return false;
    if (rule_is_hazard(timeline->trace.results.findings.rows[first].rule))
        return error_set(err, "finding %u is a hazard, which costs no time to predict", first);
    for (size_t i = 0; i < timeline->listed.count; i++)
        app->ticked[timeline->listed.items[i]] |=
            is_called(timeline, timeline->listed.items[i], name);
    panes_predict(app);
    return true;
}

static bool run_named(App *app, const char *name, Error *err)
{
    const ViewCommand *command = commands_named(name);
    if (command) {
        commands_run(app, command);
        return true;
    }
    error_set(err, "'%.100s' is not a command; they are", name);
    for (command = commands; command->name; command++)
        error_set(err, "%s %s", err->message, command->name);
    return false;
}

static bool for_each_name(App *app, const char *list, bool (*act)(App *, const char *, Error *),
                          Error *err)
{
    char *names = memory_copy_text(list ? list : ""), *rest = NULL;
    bool ok = true;
    for (char *name = strtok_r(names, ", ", &rest); ok && name;
         name = strtok_r(NULL, ", ", &rest)) {
        ok = act(app, name, err);
        app_settle(app);
    }
    free(names);
    return ok;
}

static bool frame_range(App *app, Span range, Error *err)
{
    Span limits = app->view.limits;
    if (range.start_ns >= limits.end_ns || range.end_ns <= limits.start_ns)
        return error_set(err, "the range is outside the trace, which runs from %s to %s",
                         units_duration(limits.start_ns).text, units_duration(limits.end_ns).text);
    view_frame(&app->view,
               (Span){MAX(range.start_ns, limits.start_ns), MIN(range.end_ns, limits.end_ns)}, 0);
    return true;
}

bool options_apply(const Options *options, App *app, Error *err)
{
    if (!for_each_name(app, options->what_if, tick_named, err))
        return false;
    if (options->finding) {
        Id finding = find_finding(app_timeline(app), options->finding, err);
        if (!finding)
            return false;
        select_finding(app, finding);
    }
    if (options->has_range && !frame_range(app, options->range, err))
        return false;
    if (options->search) {
        field_set(&app->search, options->search);
        ask_search(app);
    }
    if (options->sql) {
        field_set(&app->sql, options->sql);
        commands_run(app, commands_named("run-sql"));
    }
    if (options->commands)
        app_settle(app);
    return for_each_name(app, options->commands, run_named, err);
}
