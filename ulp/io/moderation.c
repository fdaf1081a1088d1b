// SPDX-License-Identifier: GPL-2.0
/* Interrupt moderation: fixed, or adapted to the load. */

#include <linux/rtnetlink.h>

#include "io/queue.h"

#define IPOR_SAMPLE_INTERRUPTS	32
/*
 * A CQ that stays empty for longer than this, on average, has few completions
 * to gather. Its load may also pause by itself, so that the rate hides a delay.
 */
#define IPOR_BUSY_GAP_US	150
/* A larger average packet means bulk traffic on lanes or in connected mode. */
#define IPOR_BULK_PACKET	(12 * SZ_1K)

static void ipor_moderation_work(struct work_struct *work)
{
	struct ipor_moderation *mod = container_of(work, typeof(*mod), work);
	struct ipor_queue *queue =
		container_of(mod, typeof(*queue), moderation);
	u16 usecs = ipor_tuner_usecs(&mod->tuner);

	ipor_verb(queue->ctx, rdma_set_cq_moderation, queue->cq,
		  usecs ? READ_ONCE(queue->io->moderation.max_frames) : 0,
		  usecs);
	/* Pairs with ipor_moderation_sample(), which takes the tuner back. */
	smp_store_release(&mod->applying, false);
}

/* The work is not pending. */
static void ipor_moderation_reset(struct ipor_moderation *mod)
{
	*mod = (struct ipor_moderation) {};
	INIT_WORK(&mod->work, ipor_moderation_work);
}

/* A reply often leaves by another queue than its request came in by. */
static struct ipor_load ipor_load_read(const struct ipor_queue *queue,
				       ktime_t now)
{
	struct ipor_load load = { .time = now };
	const struct ipor_queue *other;
	struct ipor_traffic tx, rx;

	ipor_queue_traffic(queue, &tx, &rx);
	load.bytes = tx.bytes + rx.bytes;
	load.sent = ipor_traffic_packets(&tx);
	load.received = ipor_traffic_packets(&rx);
	ipor_for_each_queue(other, queue->io)
		load.small_sent += READ_ONCE(other->tx.small_packets);
	return load;
}

static struct ipor_load ipor_load_between(const struct ipor_load *start,
					  const struct ipor_load *end)
{
	return (struct ipor_load) {
		.time		= end->time - start->time,
		.bytes		= end->bytes - start->bytes,
		.sent		= end->sent - start->sent,
		.received	= end->received - start->received,
		.small_sent	= end->small_sent - start->small_sent,
	};
}

/* Delayed bulk would pile up in front of the small packets on its CQ. */
static bool ipor_load_is_mixed(const struct ipor_load *load)
{
	return load->small_sent &&
	       load->bytes >
		       ((u64)load->sent + load->received) * IPOR_BULK_PACKET;
}

/*
 * If both ends delay a round trip, the delays overlap, and neither end sees a
 * gain from shortening its own. So the longest must also gather packets.
 */
static u64 ipor_load_rate(const struct ipor_load *load, u8 level)
{
	if (level == IPOR_TUNER_LEVELS - 1 &&
	    max(load->sent, load->received) < 2 * IPOR_SAMPLE_INTERRUPTS)
		return 0;
	return div64_u64(load->bytes << 20, load->time ?: 1);
}

/* A gap may hold this end's delay, and as long a delay at the peer. */
static bool ipor_moderation_is_sparse(const struct ipor_moderation *mod)
{
	u32 usecs = 2 * ipor_tuner_usecs(&mod->tuner) + IPOR_BUSY_GAP_US;

	return mod->waited > IPOR_SAMPLE_INTERRUPTS * usecs * NSEC_PER_USEC;
}

/* Close a sample, and begin the next once the device has the level for it. */
static void ipor_moderation_judge(struct ipor_moderation *mod,
				  const struct ipor_load *end)
{
	struct ipor_load load = ipor_load_between(&mod->start, end);
	u8 level = mod->tuner.level;

	if (ipor_moderation_is_sparse(mod) || ipor_load_is_mixed(&load))
		ipor_tuner_fall_back(&mod->tuner, 0);
	else
		ipor_tuner_step(&mod->tuner, ipor_load_rate(&load, level));

	mod->start = *end;
	if (mod->tuner.level == level)
		return;

	mod->start.time = 0;
	mod->applying = true;
	schedule_work(&mod->work);
}

/* At the start of a poll */
void ipor_moderation_sample(struct ipor_queue *queue)
{
	struct ipor_moderation *mod = &queue->moderation;
	struct ipor_load load;
	ktime_t now;

	/* Pairs with ipor_moderation_work(). */
	if (!READ_ONCE(mod->adaptive) || smp_load_acquire(&mod->applying) ||
	    !mod->armed_at)
		return;

	now = ktime_get();
	mod->waited += now - mod->armed_at;
	mod->armed_at = 0;
	if (mod->start.time && ++mod->interrupts < IPOR_SAMPLE_INTERRUPTS &&
	    !ipor_moderation_is_sparse(mod))
		return;

	load = ipor_load_read(queue, now);
	if (mod->start.time)
		ipor_moderation_judge(mod, &load);
	else
		mod->start = load;
	mod->interrupts = 0;
	mod->waited = 0;
}

/* NAPI has emptied the CQ, and still owns the queue. */
void ipor_moderation_note_armed(struct ipor_moderation *mod)
{
	if (READ_ONCE(mod->adaptive))
		mod->armed_at = ktime_get();
}

/* Under RTNL: apply the link's settings to a queue's new CQ. */
void ipor_moderation_init(struct ipor_queue *queue, struct ib_cq *cq)
{
	const struct ipor_coalesce *to = &queue->io->moderation.coalesce;

	ipor_moderation_reset(&queue->moderation);
	queue->moderation.adaptive = to->adaptive;
	if (!to->adaptive && (to->frames || to->usecs))
		ipor_verb(queue->ctx, rdma_set_cq_moderation, cq, to->frames,
			  to->usecs);
}

void ipor_moderation_exit(struct ipor_queue *queue)
{
	cancel_work_sync(&queue->moderation.work);
}

void ipor_moderation_set_defaults(struct ipor_io *io)
{
	io->moderation.coalesce.adaptive = io->ctx->ibdev->ops.modify_cq;
	ipor_moderation_fit_ring(io, io->ctx->limits.ud_recv_depth);
}

/* Keep a delay from holding completions until a receive ring is empty. */
void ipor_moderation_fit_ring(struct ipor_io *io, u32 ud_depth)
{
	WRITE_ONCE(io->moderation.max_frames,
		   ipor_limits_moderation(&io->ctx->limits, ud_depth));
}

/* Under RTNL. Returns -EOPNOTSUPP if the device cannot moderate. */
int ipor_moderation_get(const struct ipor_io *io,
			struct ipor_coalesce *coalesce)
{
	*coalesce = io->moderation.coalesce;
	return io->ctx->ibdev->ops.modify_cq ? 0 : -EOPNOTSUPP;
}

static int ipor_moderation_apply(struct ipor_io *io,
				 const struct ipor_coalesce *to)
{
	u16 frames = to->adaptive ? 0 : to->frames;
	u16 usecs = to->adaptive ? 0 : to->usecs;
	struct ipor_queue *queue;
	int err;

	ipor_for_each_queue(queue, io)
		WRITE_ONCE(queue->moderation.adaptive, false);
	synchronize_net();

	ipor_for_each_queue(queue, io) {
		if (!queue->cq)
			continue;

		cancel_work_sync(&queue->moderation.work);
		ipor_moderation_reset(&queue->moderation);
		err = rdma_set_cq_moderation(queue->cq, frames, usecs);
		if (err)
			return err;
		WRITE_ONCE(queue->moderation.adaptive, to->adaptive);
	}
	return 0;
}

/* Change the settings, or fail and keep the old ones. */
int ipor_moderation_set(struct ipor_io *io,
			const struct ipor_coalesce *coalesce)
{
	int err;

	ASSERT_RTNL();
	err = ipor_moderation_apply(io, coalesce);
	if (err)
		ipor_moderation_apply(io, &io->moderation.coalesce);
	else
		io->moderation.coalesce = *coalesce;
	return err;
}
