#include "analysis/rules/reach.h"

#include "analysis/parameters.h"

static bool is_pointer(const Access *access)
{
    return access->kind == ACCESS_POINTER || access->kind == ACCESS_MEMBER;
}

/* The first point at or after `address`. */
static Id point_from(const Reach *reach, uint64_t address)
{
    return (Id)sort_count_through(reach->addresses.items, reach->addresses.count,
                                  (int64_t)MIN(address, INT64_MAX) - 1);
}

static uint64_t extent_of(const Access *access)
{
    double bytes = (double)access->width_bytes +
                   (double)(MAX(access->height, 1) - 1) * (double)access->pitch_bytes +
                   (double)(MAX(access->depth, 1) - 1) * (double)access->slice_pitch_bytes;
    return (uint64_t)MIN(MAX(bytes, 1), (double)((uint64_t)1 << 48));
}

/* 1 + the index of the allocation that an access of call form `form` lies in, or 0. */
static Id block_at(const Reach *reach, Id form, const Access *access)
{
    const Allocation *block = allocations_find(
        &reach->allocations,
        place_in_call(reach->trace, &reach->trace->call_forms.rows[form], access->address),
        reach->trace->calls.rows[reach->form_calls[form]].start_ns);
    return block ? (Id)(block - reach->allocations.all.items) + 1 : 0;
}

static bool starts_block(const Reach *reach, Id block, const Access *access)
{
    return place_address(reach->allocations.all.items[block - 1].start) == access->address;
}

static void index_memory(Reach *reach)
{
    const Trace *trace = reach->trace;
    TABLE_EACH (id, trace->accesses) {
        const Access *access = &trace->accesses.rows[id];
        if (access->kind != ACCESS_BLOCK)
            ARRAY_PUSH(reach->addresses, (SortItem){(int64_t)MIN(access->address, INT64_MAX), id});
    }
    sort_items(reach->addresses.items, reach->addresses.count);
    size_t kept = 0;
    for (size_t i = 0; i < reach->addresses.count; i++)
        if (!kept || reach->addresses.items[i].key != reach->addresses.items[kept - 1].key)
            reach->addresses.items[kept++] = reach->addresses.items[i];
    reach->addresses.count = kept;
    allocations_index(&reach->allocations, trace);
    reach->form_calls = memory_zeroed((size_t)trace->call_forms.count + 1, sizeof(Id));
    TABLE_EACH (call, trace->calls)
        reach->form_calls[trace->calls.rows[call].form] = call;
    reach->shared_blocks =
        memory_zeroed(reach->allocations.all.count + 1, sizeof *reach->shared_blocks);
}

static uint64_t stride_key(const Reach *reach, Id form, const Access *access)
{
    return map_pair(reach->inquiry->form_spots[form], point_from(reach, access->address));
}

/* A kernel's pointer has no extent. Where one spot passes several pointers into an allocation,
 * they are slices, and each reaches to the next. */
static void measure_slices(Reach *reach)
{
    const Trace *trace = reach->trace;
    ARRAY(SortItem) pointers = {0};
    TABLE_EACH (id, trace->call_forms) {
        const CallForm *form = &trace->call_forms.rows[id];
        for (Id at = form->first_access; at < form->first_access + form->access_count; at++) {
            const Access *access = &trace->accesses.rows[at];
            Id block = access->kind == ACCESS_BLOCK ? 0 : block_at(reach, id, access);
            if (block && inquiry_is_legacy(reach->inquiry, form->stream) &&
                !starts_block(reach, block, access))
                map_put(&reach->slicers, map_pair(reach->inquiry->form_spots[id], block), true);
            if (access->kind != ACCESS_BLOCK && !inquiry_is_legacy(reach->inquiry, form->stream))
                reach->shared_blocks[block] = true;
            else if (is_pointer(access))
                ARRAY_PUSH(pointers, (SortItem){(int64_t)stride_key(reach, id, access), id});
        }
    }
    sort_items(pointers.items, pointers.count);
    for (size_t i = 1; i < pointers.count; i++) {
        const SortItem *low = &pointers.items[i - 1], *high = &pointers.items[i];
        const Access *from = &trace->accesses.rows[reach->addresses.items[(Id)low->key].id];
        const Access *to = &trace->accesses.rows[reach->addresses.items[(Id)high->key].id];
        if (low->key >> 32 == high->key >> 32 && from != to && block_at(reach, low->id, from) &&
            block_at(reach, low->id, from) == block_at(reach, high->id, to)) {
            map_put(&reach->strides, (uint64_t)low->key, to->address - from->address);
            map_put(&reach->strides, (uint64_t)high->key, to->address - from->address);
        }
    }
    free(pointers.items);
}

/* A legacy kernel that always gets the start of an allocation may use all of it. */
static uint64_t pointer_extent(const Reach *reach, Id form, const Access *access)
{
    if (!inquiry_is_legacy(reach->inquiry, reach->trace->call_forms.rows[form].stream))
        return 1;
    uint64_t stride = map_get(&reach->strides, stride_key(reach, form, access));
    Id block = block_at(reach, form, access);
    if (stride || !block)
        return MAX(stride, 1);
    const Allocation *whole = &reach->allocations.all.items[block - 1];
    return starts_block(reach, block, access) ? whole->end - whole->start : 1;
}

static uint64_t footprint_extent(const Reach *reach, Id form, const Access *access)
{
    if (is_pointer(access))
        return pointer_extent(reach, form, access);
    Id block =
        reach->trace->call_forms.rows[form].kind == CALL_FREE ? block_at(reach, form, access) : 0;
    if (!block)
        return extent_of(access);
    return reach->allocations.all.items[block - 1].end -
           reach->allocations.all.items[block - 1].start;
}

static Touch use_of(const Reach *reach, Id call, const Access *access)
{
    if (access->kind == ACCESS_BLOCK)
        return TOUCH_WRITE;
    if (access->kind != ACCESS_POINTER)
        return access->kind == ACCESS_READ    ? TOUCH_READ
               : access->kind == ACCESS_WRITE ? TOUCH_WRITE
                                              : TOUCH_UNKNOWN;
    const char *kernel = trace_text(reach->trace, model_work(reach->inquiry->model, call)->name);
    ParameterKind kind = parameter_kind(kernel, access->parameter);
    return kind == PARAMETER_CONST_POINTER ? TOUCH_READ
           : kind == PARAMETER_POINTER     ? TOUCH_WRITE
                                           : TOUCH_UNKNOWN;
}

static bool is_first_slice(const Reach *reach, Id form, const Access *access)
{
    Id block = reach->slicers.count ? block_at(reach, form, access) : 0;
    return block && starts_block(reach, block, access) &&
           map_get(&reach->slicers, map_pair(reach->inquiry->form_spots[form], block));
}

const Footprint *reach_of(Reach *reach, Id call)
{
    Id id = reach->trace->calls.rows[call].form;
    const CallForm *form = &reach->trace->call_forms.rows[id];
    if (!reach->first_footprints[id]) {
        reach->first_footprints[id] = (Id)reach->footprints.count;
        for (Id at = form->first_access; at < form->first_access + form->access_count; at++) {
            const Access *access = &reach->trace->accesses.rows[at];
            uint64_t bytes = footprint_extent(reach, id, access);
            Id first = point_from(reach, access->address);
            Id end = point_from(reach, access->address + bytes);
            ARRAY_PUSH(reach->footprints,
                       (Footprint){first, access->address ? MAX(end, first) : first,
                                   use_of(reach, call, access),
                                   end - first == 1 && is_first_slice(reach, id, access)});
        }
    }
    return reach->footprints.items + reach->first_footprints[id];
}

bool reach_shares_a_block(const Reach *reach, Id call)
{
    const CallForm *form = trace_call_form(reach->trace, call);
    for (Id at = form->first_access; at < form->first_access + form->access_count; at++) {
        Id block =
            block_at(reach, reach->trace->calls.rows[call].form, &reach->trace->accesses.rows[at]);
        if (block ? reach->shared_blocks[block]
                  : reach->trace->accesses.rows[at].memory != MEMORY_PAGEABLE)
            return true;
    }
    return false;
}

void reach_init(Reach *reach, const Inquiry *inquiry)
{
    const Trace *trace = inquiry->trace;
    *reach =
        (Reach){.inquiry = inquiry,
                .trace = trace,
                .first_footprints = memory_zeroed((size_t)trace->call_forms.count + 1, sizeof(Id))};
    ARRAY_PUSH(reach->footprints, (Footprint){0});
    index_memory(reach);
    measure_slices(reach);
}

void reach_free(Reach *reach)
{
    free(reach->addresses.items);
    allocations_free(&reach->allocations);
    free(reach->form_calls);
    free(reach->shared_blocks);
    map_free(&reach->slicers);
    map_free(&reach->strides);
    free(reach->first_footprints);
    free(reach->footprints.items);
}
