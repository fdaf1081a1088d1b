/* SPDX-License-Identifier: GPL-2.0 */
/* Interrupt moderation: fixed, or adapted to the load by the kernel's DIM. */
#ifndef _IPOR_IO_MODERATION_H
#define _IPOR_IO_MODERATION_H

#include <linux/dim.h>

#include "params.h"

struct ib_cq;
struct ipor_io;
struct ipor_queue;

/* Running totals, for telling one kind of load from another */
struct ipor_load {
	u32	completions;
	u32	sent;
	u32	received;
	u32	small_sent;
	u64	bytes;
	u64	own_bytes;	/* of this queue alone */
};

/* A queue's. NAPI uses it while @adaptive is set. */
struct ipor_moderation {
	bool			adaptive;	/* written under RTNL */
	u16			interrupts;
	u32			completions;
	unsigned long		sampled_at;
	struct ipor_load	load;
	struct dim		dim;
};

/* A link's */
struct ipor_moderation_settings {
	struct ipor_coalesce	coalesce;	/* under RTNL */
	u32			max_frames;	/* that DIM may hold back */
};

void ipor_moderation_init(struct ipor_queue *queue, struct ib_cq *cq);
void ipor_moderation_exit(struct ipor_queue *queue);
void ipor_moderation_sample(struct ipor_queue *queue);
void ipor_moderation_set_defaults(struct ipor_io *io);
void ipor_moderation_fit_ring(struct ipor_io *io, u32 ud_depth);
int ipor_moderation_get(const struct ipor_io *io,
			struct ipor_coalesce *coalesce);
int ipor_moderation_set(struct ipor_io *io,
			const struct ipor_coalesce *coalesce);

#endif /* _IPOR_IO_MODERATION_H */
