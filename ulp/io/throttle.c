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

#include <net/sch_generic.h>

#include "io/queue.h"

/* A queue counts as shared for this long after its destination has changed. */
#define IPOR_SHARED_TIME	(HZ / 50)
#define IPOR_THROTTLE_TIMEOUT	(HZ / 50)

static void ipor_throttle_open(struct ipor_queue *queue)
{
	if (!queue->tx.throttle.on)
		return;

	queue->tx.throttle.on = false;
	if (test_and_clear_bit(__QUEUE_STATE_STACK_XOFF, &queue->txq->state))
		netif_schedule_queue(queue->txq);
}

/* Under the transmit lock: a connection of @queue has no room. */
void ipor_throttle_engage(struct ipor_queue *queue)
{
	struct ipor_throttle *throttle = &queue->tx.throttle;

	/* Without a qdisc the stack would drop the packets. */
	if (throttle->expired ||
	    jiffies - throttle->shared_at <= IPOR_SHARED_TIME ||
	    !rcu_dereference_bh(queue->txq->qdisc)->enqueue)
		return;

	if (!throttle->on)
		mod_timer(&throttle->timer, jiffies + IPOR_THROTTLE_TIMEOUT);
	throttle->on = true;
	set_bit(__QUEUE_STATE_STACK_XOFF, &queue->txq->state);
}

/* Under the transmit lock: a connection of @queue has room again, or is gone. */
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
