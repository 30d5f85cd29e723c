#include "draw/theme.h"

const Theme theme_dark = {
    .lanes = 0xff111419,
    .panel = 0xff191d24,
    .raised = 0xff242a34,
    .border = 0xff2e3541,
    .grid = 0xff1d222a,
    .text = 0xffe8ebf0,
    .muted = 0xffa3acba,
    .faint = 0xff778191,
    .accent = 0xff6cb6ff,
    .good = 0xff4fd6a8,
    .styles =
        {
            [STYLE_NONE] = 0xff778191,
            [STYLE_KERNEL] = 0xff58a6f0,
            [STYLE_KERNEL_2] = 0xff86c3f7,
            [STYLE_KERNEL_3] = 0xff6f94ee,
            [STYLE_COLLECTIVE] = 0xff9fe3e0,
            [STYLE_COPY] = 0xff2fb992,
            [STYLE_PAGEABLE] = 0xfff2b134,
            [STYLE_MEMSET] = 0xffd9a0dd,
            [STYLE_CALLBACK] = 0xffe6e2a8,
            [STYLE_FAULT] = 0xffb08f7a,
            [STYLE_CALL] = 0xff8d99ad,
            [STYLE_SYNC] = 0xff4a5468,
            [STYLE_NVTX] = 0xff3d6470,
            [STYLE_OPERATOR] = 0xff514f7d,
            [STYLE_BARRIER] = 0xfff4604f,
            [STYLE_SLOWDOWN] = 0xfff08c55,
            [STYLE_HAZARD] = 0xffff4f9a,
            [STYLE_PATH] = 0xfff5ee6a,
        },
};

const Theme theme_light = {
    .lanes = 0xffffffff,
    .panel = 0xfff4f6f9,
    .raised = 0xffe6eaf0,
    .border = 0xffd3d9e2,
    .grid = 0xffeef1f5,
    .text = 0xff1a202b,
    .muted = 0xff4f5a6b,
    .faint = 0xff737e8f,
    .accent = 0xff0b66c9,
    .good = 0xff067a58,
    .styles =
        {
            [STYLE_NONE] = 0xff8993a3,
            [STYLE_KERNEL] = 0xff2272c8,
            [STYLE_KERNEL_2] = 0xff62a8e8,
            [STYLE_KERNEL_3] = 0xff4560c4,
            [STYLE_COLLECTIVE] = 0xff7fd0d4,
            [STYLE_COPY] = 0xff22ab85,
            [STYLE_PAGEABLE] = 0xffeba417,
            [STYLE_MEMSET] = 0xffc98ad0,
            [STYLE_CALLBACK] = 0xffbdb667,
            [STYLE_FAULT] = 0xff8f6b54,
            [STYLE_CALL] = 0xff9ba7ba,
            [STYLE_SYNC] = 0xffd2d9e4,
            [STYLE_NVTX] = 0xffadd3da,
            [STYLE_OPERATOR] = 0xffc9c6ec,
            [STYLE_BARRIER] = 0xffd63a26,
            [STYLE_SLOWDOWN] = 0xffc75f1a,
            [STYLE_HAZARD] = 0xffcf1270,
            [STYLE_PATH] = 0xff5c4a00,
        },
};

Color theme_ink(Color background)
{
    unsigned luma =
        (background >> 16 & 0xff) * 3 + (background >> 8 & 0xff) * 6 + (background & 0xff);
    return luma > 1250 ? 0xff0d1117 : 0xfff6f8fb;
}
