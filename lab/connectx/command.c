// SPDX-License-Identifier: GPL-2.0
/* The command queue. The firmware takes one command at a time, and each takes a while. */
#include "hca.h"

#define INLINE_BYTES		16
#define MAX_COMMAND		(16 << 20)
/* Zeroes past a command's end keep every field of its layout within the buffer. */
#define SLACK			8192

struct command_slot {
	u8 type, reserved0[3];
	__be32 in_len;
	__be64 in_mailbox;
	u8 in[INLINE_BYTES], out[INLINE_BYTES];
	__be64 out_mailbox;
	__be32 out_len;
	u8 token, signature, reserved1, status_owner;
};

struct mailbox {
	u8 data[512], reserved[48];
	__be64 next;
};

/* Past its first bytes, a command or a reply lies in a chain of mailboxes. */
static void copy_mailboxes(struct hca *hca, __be64 mailbox, u8 *buffer, size_t len, bool reply)
{
	const size_t room = sizeof_field(struct mailbox, data);

	for (size_t done = INLINE_BYTES; done < len; done += room) {
		u64 address = be64_to_cpu(mailbox);
		size_t part = MIN(len - done, room);

		if (!(reply ? dma_put(hca, address, buffer + done, part) :
			      dma_get(hca, address, buffer + done, part)))
			return;
		dma_get(hca, address + offsetof(struct mailbox, next), &mailbox, sizeof(mailbox));
	}
}

static void run_slot(struct hca *hca, u64 address)
{
	g_autofree u8 *out = NULL;
	g_autofree u8 *in = NULL;
	struct command cmd = { .hca = hca };
	struct command_slot slot;

	if (!dma_get(hca, address, &slot, sizeof(slot)))
		return;
	cmd.in_len = MIN(be32_to_cpu(slot.in_len), MAX_COMMAND);
	cmd.out_len = MIN(be32_to_cpu(slot.out_len), MAX_COMMAND);
	in = g_malloc0(cmd.in_len + SLACK);
	out = g_malloc0(cmd.out_len + SLACK);
	memcpy(in, slot.in, INLINE_BYTES);
	copy_mailboxes(hca, slot.in_mailbox, in, cmd.in_len, false);

	cmd.in = in;
	cmd.out = out;
	/* Every command starts as NOP does, and so does every reply. */
	cmd.opcode = GET(nop_in, in, opcode);
	cmd.modifier = GET(nop_in, in, op_mod);
	hca->controls[COUNT_COMMANDS]++;
	SET(nop_out, out, status, firmware_execute(&cmd));

	copy_mailboxes(hca, slot.out_mailbox, out, cmd.out_len, true);
	dma_put(hca, address + offsetof(struct command_slot, out), out, INLINE_BYTES);
	/* The driver may be polling for the slot on another thread. */
	smp_wmb();
	dma_put(hca, address + offsetof(struct command_slot, status_owner), &(u8){ 0 }, 1);
}

static void start_next(struct hca *hca)
{
	if (!g_queue_is_empty(&hca->commands) && !timeout_pending(&hca->command_done))
		timeout_start(&hca->command_done,
			      (int64_t)hca->controls[CONTROL_COMMAND_US] * SCALE_US);
}

void command_finish(struct timeout *timeout)
{
	struct hca *hca = container_of(timeout, struct hca, command_done);
	unsigned int slot = GPOINTER_TO_UINT(g_queue_pop_head(&hca->commands));
	struct eqe eqe = { .type = EVENT_COMMAND, .command_slots = cpu_to_be32(BIT(slot)) };
	/* The driver still polls for the command that makes the commands' EQ. */
	bool by_event = eq_for(hca, EVENT_COMMAND);

	run_slot(hca, hca->command_queue + slot * sizeof(struct command_slot));
	if (by_event)
		eq_post_async(hca, &eqe);
	start_next(hca);
}

void command_doorbell(struct hca *hca, u32 slots)
{
	for (; slots; slots &= slots - 1)
		g_queue_push_tail(&hca->commands, GUINT_TO_POINTER(ctz32(slots)));
	start_next(hca);
}
