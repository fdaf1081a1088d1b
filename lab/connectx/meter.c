// SPDX-License-Identifier: GPL-2.0
/*
 * A device that counts each CPU's instructions. Under --icount all CPUs advance
 * one clock, so the guest cannot tell whose instructions took the time. It reads
 * the counts from fw_cfg, as an array of little-endian 64-bit numbers.
 *
 * A second file says how many of those instructions were steps of "rep movs" or
 * "rep stos", since these cost a real CPU more than others do. That count comes
 * from samples, which begin when the guest first reads the file.
 *
 * If $LAB_SAMPLES names a file, each sample goes there as three 64-bit numbers:
 * the CPU, its count and its program counter. The guest's own timer would sample
 * mostly where a CPU's turn had ended early, such as at a doorbell.
 *
 * A TCG plugin cannot do this: QEMU 10.0 miscompiles its per-CPU counters when
 * the CPUs take turns.
 */
#include "qemu/osdep.h"
#include "accel/tcg/cpu-ops.h"
#include "exec/cpu-common.h"
#include "hw/boards.h"
#include "hw/core/cpu.h"
#include "hw/nvram/fw_cfg.h"
#include "qapi/error.h"
#include "qemu/bswap.h"
#include "system/cpu-timers.h"

/* Instructions between a CPU's samples. It is a prime, so that no loop stays in step. */
#define SAMPLE_PERIOD	10007
/*
 * QEMU shares the time until the next timer out among all CPUs. Beside a busy wire that
 * leaves each a few hundred instructions, and changing turns then takes most of its time.
 */
#define MIN_TURN	2000

#define OPCODE_REP	0xf3
#define OPCODE_MOVS	0xa4
#define OPCODE_STOS	0xaa

static const TCGCPUOps *plain_ops;
static TCGCPUOps counting_ops;
static int64_t turn_start;
static uint64_t *counts, *copies;
static bool sampling;
static int samples = -1;

static void add(uint64_t *count, uint64_t more)
{
	stq_le_p(count, ldq_le_p(count) + more);
}

static uint64_t past_last_sample(const CPUState *cpu)
{
	return ldq_le_p(&counts[cpu->cpu_index]) % SAMPLE_PERIOD;
}

static bool is_copying(CPUState *cpu)
{
	uint8_t code[3], opcode;

	if (cpu_memory_rw_debug(cpu, cpu->cc->get_pc(cpu), code, sizeof(code), false))
		return false;

	/* A REX prefix and the opcode's lowest bit only choose the width. */
	opcode = ((code[1] & 0xf0) == 0x40 ? code[2] : code[1]) & ~1;
	return code[0] == OPCODE_REP && (opcode == OPCODE_MOVS || opcode == OPCODE_STOS);
}

static void take_sample(CPUState *cpu)
{
	uint64_t sample[] = {
		cpu->cpu_index, ldq_le_p(&counts[cpu->cpu_index]), cpu->cc->get_pc(cpu)
	};

	if (is_copying(cpu))
		add(&copies[cpu->cpu_index], SAMPLE_PERIOD);
	if (samples >= 0 && qemu_write_full(samples, sample, sizeof(sample)) != sizeof(sample))
		error_setg_errno(&error_fatal, errno, "cannot write a sample");
}

static void start_turn(CPUState *cpu)
{
	int64_t until_sample = SAMPLE_PERIOD - past_last_sample(cpu);

	turn_start = icount_get_raw();
	if (sampling && cpu->icount_budget) {
		cpu->icount_budget = MIN(MAX(cpu->icount_budget, MIN_TURN), until_sample);
		cpu->neg.icount_decr.u16.low = cpu->icount_budget;
		cpu->icount_extra = 0;
	}
	plain_ops->cpu_exec_enter(cpu);
}

static void end_turn(CPUState *cpu)
{
	int64_t executed = icount_get_raw() - turn_start;

	plain_ops->cpu_exec_exit(cpu);
	add(&counts[cpu->cpu_index], executed);
	if (sampling && executed && !past_last_sample(cpu))
		take_sample(cpu);
}

static void start_sampling(void *unused)
{
	sampling = true;
}

static void realize(DeviceState *device, Error **error)
{
	size_t size = current_machine->smp.max_cpus * sizeof(*counts);
	const char *path = getenv("LAB_SAMPLES");

	if (path)
		samples = qemu_create(path, O_WRONLY | O_APPEND | O_TRUNC, 0644, &error_fatal);

	counts = g_malloc0(size);
	copies = g_malloc0(size);
	fw_cfg_add_file(fw_cfg_find(), "opt/ipor/instructions", counts, size);
	fw_cfg_add_file_callback(fw_cfg_find(), "opt/ipor/copies", start_sampling, NULL, NULL,
				 copies, size, true);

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
