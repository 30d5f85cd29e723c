/* Small programs that give stack data to host callbacks, and what should be said of each. */
#ifndef WATCH_PROGRAMS_H
#define WATCH_PROGRAMS_H

/* A stream whose callbacks run only when it is synced. */
typedef struct {
    void (*queue)(void (*callback)(void *), void *data);
    void (*sync)(void);
} FakeStream;

typedef struct {
    const char *name;
    void (*run)(const FakeStream *stream);
    const char *expected; /* "changed NAME SIZE;" or "gone NAME SIZE;" for each observation */
} Program;

/* Ends with a row of NULLs. */
extern const Program programs[];

#endif
