/* The stages that build a model, in order. */
#ifndef ANALYSIS_MODEL_STAGES_H
#define ANALYSIS_MODEL_STAGES_H

#include "analysis/model/model.h"

/* The last operation of `process` to end in (`after_ns`, `until_ns`], or 0. */
Id model_last_to_end(Model *model, Id process, int64_t after_ns, int64_t until_ns);

/* The first values of many, for their median. Zero is the empty sample. */
typedef struct {
    float values[255];
    uint32_t count;
} Sample;

static inline void sample_add(Sample *sample, float value)
{
    if (sample->count < COUNT_OF(sample->values))
        sample->values[sample->count++] = value;
}

/* `otherwise` if there are fewer than three values. */
float sample_median(Sample *sample, float otherwise);

/* Notes that something waits for `op` which the graph does not tie to it. */
void model_add_holder(Model *model, Id op);

/* Decides what each call waited for, and why. */
void wiring_find(Model *model);

/* Decides where a thread was waiting for the others. */
void handoffs_find(Model *model);

/* Measures each call and operation against its predecessors in the graph. */
void timing_measure(Model *model);

/* Part of that: finds the calls that another thread's call held up in the driver. */
void stalls_find(Model *model);

/* Finds each operation's work, and the cause of its delay. */
void delays_explain(Model *model);

#endif
