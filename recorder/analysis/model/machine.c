#include "analysis/model/machine.h"

#include "analysis/model/polling.h"

enum {
    WARP_THREADS = 32,
    RESIDENT_KERNEL_LIMIT = 128,
    /* This many threads keep an SM busy, although it has room for more. On an H200, overlapping
     * such kernels gained 1% if they did arithmetic, and 25% if they streamed memory. */
    SATURATING_THREADS = 1024,
    /* Smaller memsets and device copies take no longer than their launch. */
    BULK_BYTES = 4 << 20,
};

/* As measured on an H100's PCIe 5 link. */
#define DUPLEX_SPEED 0.65

/* For traces that do not describe their GPU: most since Volta are at least this large. */
static const Device common_device = {
    .sm_count = 80, .threads_per_sm = 2048, .blocks_per_sm = 32, .registers_per_sm = 65536};

static double volume(const uint32_t sides[3])
{
    return (double)MAX(sides[0], 1) * MAX(sides[1], 1) * MAX(sides[2], 1);
}

static double limit_blocks(double blocks, uint32_t supply, uint32_t common_supply, double need)
{
    supply = supply ? supply : common_supply;
    return supply && need > 0 ? MIN(blocks, (double)(uint32_t)(supply / need)) : blocks;
}

static double sm_count(const Device *device)
{
    return device->sm_count ? device->sm_count : common_device.sm_count;
}

/* The part of the GPU that a kernel's blocks keep busy if all are resident at once. */
static float kernel_share(const Device *device, const OpForm *form)
{
    uint32_t warps = (uint32_t)(MIN(volume(form->block), 1024) + WARP_THREADS - 1) / WARP_THREADS;
    double threads = warps * WARP_THREADS;
    double blocks = device->blocks_per_sm ? device->blocks_per_sm : common_device.blocks_per_sm;
    blocks = limit_blocks(blocks, device->threads_per_sm, common_device.threads_per_sm, threads);
    blocks = limit_blocks(blocks, device->registers_per_sm, common_device.registers_per_sm,
                          threads * form->registers);
    blocks = limit_blocks(blocks, device->shared_bytes_per_sm, 0, form->shared_bytes);
    blocks = MIN(MAX(blocks, 1), SATURATING_THREADS / threads);
    double share = volume(form->grid) / (blocks * sm_count(device));
    return (float)MIN(MAX(share, 1.0 / RESIDENT_KERNEL_LIMIT), 1);
}

static Id find_pool(Machine *machine, Map *known, PoolKind kind, uint64_t owner)
{
    uint64_t key = owner << 3 | kind;
    if (!map_get(known, key))
        map_put(known, key, TABLE_ADD(machine->pools, (Pool){.kind = kind}));
    return (Id)map_get(known, key);
}

static Demand find_demand(Machine *machine, Map *known, const Trace *trace, const OpForm *form)
{
    Id device_id = trace->streams.rows[form->stream].device;
    const Device *device = &trace->devices.rows[device_id];
    uint64_t gpu = device->gpu ? device->gpu : map_pair(1, device_id);
    if (form->migration || form->kind == OP_GRAPH)
        return (Demand){0};
    if (form->kind == OP_KERNEL)
        return (Demand){find_pool(machine, known, POOL_SMS, gpu),
                        .share = kernel_share(device, form),
                        .spread = (float)MIN(volume(form->grid) / sm_count(device), 1)};
    if (form->kind == OP_CALLBACK || form->direction == DIRECTION_HOST)
        return (Demand){find_pool(machine, known, POOL_CALLBACKS, device->process), 1,
                        .staged = form->kind != OP_CALLBACK};
    if (form->direction != DIRECTION_UPLOAD && form->direction != DIRECTION_DOWNLOAD)
        return form->bytes < BULK_BYTES
                   ? (Demand){0}
                   : (Demand){find_pool(machine, known, POOL_MEMORY, gpu), .share = 1};

    Id up = find_pool(machine, known, POOL_UPLOAD, gpu), down = up;
    if (device->copy_engines != 1) {
        down = find_pool(machine, known, POOL_DOWNLOAD, gpu);
        machine->pools.rows[up].opposite = down;
        machine->pools.rows[down].opposite = up;
    }
    return (Demand){form->direction == DIRECTION_UPLOAD ? up : down, 1, machine_is_pageable(form),
                    .polls = polling_is_known(trace_text(trace, device->name))};
}

/* A stream runs one operation at a time, so it takes at most its largest share. */
static void find_roomy_pools(Machine *machine, const Trace *trace)
{
    Map largest = {0}; /* from a pool and a stream to a form */
    double *loads = memory_zeroed((size_t)machine->pools.count + 1, sizeof *loads);
    TABLE_EACH (form, trace->op_forms) {
        const Demand *demand = &machine->demands[form];
        uint64_t key = map_pair(demand->pool, trace->op_forms.rows[form].stream);
        float known = machine->demands[map_get(&largest, key)].share;
        if (trace->op_forms.rows[form].graph_node) {
            loads[demand->pool] += demand->share;
        } else if (demand->share > known) {
            loads[demand->pool] += demand->share - known;
            map_put(&largest, key, form);
        }
    }
    TABLE_EACH (id, machine->pools) {
        Pool *pool = &machine->pools.rows[id];
        pool->roomy = loads[id] <= MACHINE_POOL_SIZE && !pool->opposite;
    }
    free(loads);
    map_free(&largest);
}

void machine_init(Machine *machine, const Trace *trace)
{
    *machine =
        (Machine){.demands = memory_zeroed((size_t)trace->op_forms.count + 1, sizeof(Demand))};
    machine->duplex_speed = DUPLEX_SPEED;
    tables_init(&machine->pools, sizeof machine->pools);
    Map known = {0};
    TABLE_EACH (form, trace->op_forms)
        machine->demands[form] = find_demand(machine, &known, trace, &trace->op_forms.rows[form]);
    map_free(&known);
    find_roomy_pools(machine, trace);
}

void machine_free(Machine *machine)
{
    tables_free(&machine->pools, sizeof machine->pools);
    free(machine->demands);
}

bool machine_has_pool(const Machine *machine, PoolKind kind)
{
    TABLE_EACH (pool, machine->pools)
        if (machine->pools.rows[pool].kind == kind)
            return true;
    return false;
}
