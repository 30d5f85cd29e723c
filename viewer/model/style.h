/* What a bar stands for. A theme gives each style its colour. */
#ifndef MODEL_STYLE_H
#define MODEL_STYLE_H

typedef enum {
    STYLE_NONE,
    STYLE_KERNEL, /* and two more shades, picked by name, so that neighbours differ */
    STYLE_KERNEL_2,
    STYLE_KERNEL_3,
    STYLE_COLLECTIVE,
    STYLE_COPY,
    STYLE_PAGEABLE,
    STYLE_MEMSET,
    STYLE_CALLBACK,
    STYLE_FAULT,
    STYLE_CALL,
    STYLE_SYNC,
    STYLE_NVTX,
    STYLE_OPERATOR,
    STYLE_BARRIER,
    STYLE_SLOWDOWN, /* any other */
    STYLE_HAZARD,
    STYLE_PATH,
    STYLE_COUNT,
} Style;

#endif
