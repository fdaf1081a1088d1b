/* SPDX-License-Identifier: GPL-2.0 */
/* Interrupt moderation: fixed, or adapted to the load. */
#ifndef _IPOR_IO_MODERATION_H
#define _IPOR_IO_MODERATION_H

#include <linux/ktime.h>
#include <linux/workqueue.h>

#include "io/tuner.h"
#include "params.h"

struct ib_cq;
struct ipor_io;
struct ipor_queue;

/* A queue's running totals, or a sample's part of them */
struct ipor_load {
	ktime_t	time;
	u64	bytes;
	u32	sent;
	u32	received;
	u32	small_sent;	/* by the whole link */
};

/**
 * struct ipor_moderation - a queue's; NAPI uses it while @adaptive is set
 * @adaptive: written under RTNL
 * @applying: @work owns @tuner, and gives its level to the device
 * @interrupts: in this sample
 * @armed_at: when NAPI last began to wait for one, or 0 while it runs
 * @waited: how long it has waited in this sample, in ns
 * @start: the totals before this sample, with a time of 0 if it has not begun
 * @tuner: chooses the delay
 * @work: runs when that changes
 */
struct ipor_moderation {
	bool			adaptive;
	bool			applying;
	u16			interrupts;
	ktime_t			armed_at;
	u64			waited;
	struct ipor_load	start;
	struct ipor_tuner	tuner;
	struct work_struct	work;
};

/* A link's */
struct ipor_moderation_settings {
	struct ipor_coalesce	coalesce;	/* under RTNL */
	u32			max_frames;	/* that a delay may hold back */
};

void ipor_moderation_init(struct ipor_queue *queue, struct ib_cq *cq);
void ipor_moderation_exit(struct ipor_queue *queue);
void ipor_moderation_sample(struct ipor_queue *queue);
void ipor_moderation_note_armed(struct ipor_moderation *mod);
void ipor_moderation_set_defaults(struct ipor_io *io);
void ipor_moderation_fit_ring(struct ipor_io *io, u32 ud_depth);
int ipor_moderation_get(const struct ipor_io *io,
			struct ipor_coalesce *coalesce);
int ipor_moderation_set(struct ipor_io *io,
			const struct ipor_coalesce *coalesce);

#endif /* _IPOR_IO_MODERATION_H */
