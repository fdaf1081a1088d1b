// SPDX-License-Identifier: GPL-2.0
/*
 * A connection without room throttles its transmit queue, so that packets wait
 * where the qdisc can schedule them. That must not hold up other destinations.
 * So a queue is throttled only while it serves one, and only for a moment if
 * that one makes no progress. Otherwise the connection's backlog takes them.
 *
 * The throttle uses BQL's bit, since the driver's bit protects a vendor's ring
 * and is not ours to clear. If BQL and the throttle clear the bit for each
 * other, one more packet passes and sets it again.
 */

#include <linux/hash.h>
#include <net/sch_generic.h>

#include "io/queue.h"

/* A queue counts as shared for this long after its destination has changed. */
#define IPOR_SHARED_TIME	(HZ / 50)
#define IPOR_THROTTLE_TIMEOUT	(HZ / 50)

static void ipor_throttle_wake_qdisc(struct ipor_queue *queue)
{
	if (test_and_clear_bit(__QUEUE_STATE_STACK_XOFF, &queue->txq->state))
		netif_schedule_queue(queue->txq);
}

static void ipor_throttle_open(struct ipor_queue *queue)
{
	if (!queue->tx.throttle.on)
		return;

	WRITE_ONCE(queue->tx.throttle.on, false);
	ipor_throttle_wake_qdisc(queue);
}

/* A qdisc over several queues waits for whichever its next packet needs. */
static struct ipor_sharing *ipor_throttle_sharing(struct ipor_queue *queue,
						  const struct Qdisc *qdisc)
{
	return qdisc->flags & TCQ_F_ONETXQUEUE ? &queue->tx.throttle.sharing :
						 &queue->io->sharing;
}

/**
 * ipor_throttle_expect() - note a packet that may come to wait in the qdisc
 * @queue: the queue that it will take
 * @skb: the packet, which starts with the stack's header
 *
 * Context: Softirqs are off.
 */
void ipor_throttle_expect(struct ipor_queue *queue, const struct sk_buff *skb)
{
	struct ipor_sharing *sharing;
	struct ipor_addr addr;
	u32 dest;

	if (unlikely(skb_headlen(skb) < sizeof(addr)))
		return;

	/* The QPN and the end of the GID tell nearly all peers apart. */
	memcpy(&addr, skb->data, sizeof(addr));
	dest = ipor_addr_qpn(&addr) ^
	       __hash_32((__force u32)addr.gid.s6_addr32[3]);
	sharing = ipor_throttle_sharing(queue,
					rcu_dereference_bh(queue->txq->qdisc));
	if (READ_ONCE(sharing->dest) != dest) {
		WRITE_ONCE(sharing->dest, dest);
		WRITE_ONCE(sharing->changed_at, jiffies);
		if (READ_ONCE(queue->tx.throttle.on))
			ipor_throttle_wake_qdisc(queue);
	}
}

static bool ipor_throttle_is_harmless(struct ipor_queue *queue)
{
	const struct Qdisc *qdisc = rcu_dereference_bh(queue->txq->qdisc);
	struct ipor_sharing *sharing = ipor_throttle_sharing(queue, qdisc);

	/* Without a qdisc the stack would drop the packets. */
	return qdisc->enqueue && !queue->tx.throttle.expired &&
	       jiffies - READ_ONCE(sharing->changed_at) > IPOR_SHARED_TIME;
}

/* Under the transmit lock: a packet has left its connection without room. */
void ipor_throttle_engage(struct ipor_queue *queue)
{
	struct ipor_throttle *throttle = &queue->tx.throttle;

	if (!ipor_throttle_is_harmless(queue)) {
		ipor_throttle_open(queue);
		return;
	}

	if (!throttle->on) {
		throttle->since = jiffies;
		mod_timer(&throttle->timer, jiffies + IPOR_THROTTLE_TIMEOUT);
	}
	WRITE_ONCE(throttle->on, true);
	set_bit(__QUEUE_STATE_STACK_XOFF, &queue->txq->state);
}

/*
 * Under the transmit lock: a connection has progressed, and its backlog has
 * filled it again. Now and then the qdisc gets to send one packet all the same,
 * since a single queue sees other destinations in no other way.
 */
void ipor_throttle_renew(struct ipor_queue *queue)
{
	struct ipor_throttle *throttle = &queue->tx.throttle;

	throttle->expired = false;
	if (throttle->on && ipor_throttle_is_harmless(queue) &&
	    jiffies - throttle->since < IPOR_THROTTLE_TIMEOUT)
		mod_timer(&throttle->timer, jiffies + IPOR_THROTTLE_TIMEOUT);
	else
		ipor_throttle_open(queue);
}

/* Under the transmit lock: a connection has room again, or is gone. */
void ipor_throttle_release(struct ipor_queue *queue)
{
	queue->tx.throttle.expired = false;
	ipor_throttle_open(queue);
}

static void ipor_throttle_expire(struct timer_list *timer)
{
	struct ipor_queue *queue =
		container_of(timer, typeof(*queue), tx.throttle.timer);

	__netif_tx_lock(queue->txq, smp_processor_id());
	queue->tx.throttle.expired |= queue->tx.throttle.on;
	ipor_throttle_open(queue);
	__netif_tx_unlock(queue->txq);
}

/* NAPI and all transmit queues have stopped. */
void ipor_throttle_stop(struct ipor_queue *queue)
{
	timer_delete_sync(&queue->tx.throttle.timer);
	local_bh_disable();
	ipor_throttle_release(queue);
	local_bh_enable();
}

void ipor_throttle_init(struct ipor_throttle *throttle)
{
	timer_setup(&throttle->timer, ipor_throttle_expire, 0);
}
