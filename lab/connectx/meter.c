// SPDX-License-Identifier: GPL-2.0
/*
 * A device that counts each CPU's instructions. Under --icount all CPUs advance
 * one clock, so the guest cannot tell whose instructions took the time. It reads
 * the counts from fw_cfg, as an array of little-endian 64-bit numbers.
 *
 * A TCG plugin cannot do this: QEMU 10.0 miscompiles its per-CPU counters when
 * the CPUs take turns.
 */
#include "qemu/osdep.h"
#include "accel/tcg/cpu-ops.h"
#include "hw/boards.h"
#include "hw/core/cpu.h"
#include "hw/nvram/fw_cfg.h"
#include "qemu/bswap.h"
#include "system/cpu-timers.h"

#define FILE_NAME "opt/ipor/instructions"

static const TCGCPUOps *plain_ops;
static TCGCPUOps counting_ops;
static int64_t turn_start;
static uint64_t *counts;

static void start_turn(CPUState *cpu)
{
	turn_start = icount_get_raw();
	plain_ops->cpu_exec_enter(cpu);
}

static void end_turn(CPUState *cpu)
{
	uint64_t *count = &counts[cpu->cpu_index];

	plain_ops->cpu_exec_exit(cpu);
	stq_le_p(count, ldq_le_p(count) + icount_get_raw() - turn_start);
}

static void realize(DeviceState *device, Error **error)
{
	size_t size = current_machine->smp.max_cpus * sizeof(*counts);

	counts = g_malloc0(size);
	fw_cfg_add_file(fw_cfg_find(), FILE_NAME, counts, size);

	plain_ops = first_cpu->cc->tcg_ops;
	counting_ops = *plain_ops;
	counting_ops.cpu_exec_enter = start_turn;
	counting_ops.cpu_exec_exit = end_turn;
	first_cpu->cc->tcg_ops = &counting_ops;
}

static void class_init(ObjectClass *class, void *data)
{
	DEVICE_CLASS(class)->realize = realize;
	DEVICE_CLASS(class)->desc = "Instructions of each CPU, under icount";
	DEVICE_CLASS(class)->hotpluggable = false;
}

static void register_type(void)
{
	static const TypeInfo type = {
		.name = "instruction-meter",
		.parent = TYPE_DEVICE,
		.class_init = class_init,
	};

	type_register_static(&type);
}

type_init(register_type)
