// SPDX-License-Identifier: GPL-2.0
/* Keeps a link's connections, and hands their events to the worker. */

#include <linux/rtnetlink.h>

#include "rc/conn.h"

static void ipor_conn_notify_locked(struct ipor_conn *conn,
				    enum ipor_conn_event event)
{
	struct ipor_rc *rc = conn->rc;

	lockdep_assert_held(&rc->lock);
	if (!test_and_set_bit(event, &conn->events)) {
		if (list_empty(&conn->pending))
			list_add_tail(&conn->pending, &rc->pending);
		ipor_wake(rc->ctx, IPOR_EVENT_QUEUED);
	}
}

/* Any context. The worker may free @conn at once, but only by kfree_rcu(). */
void ipor_conn_notify(struct ipor_conn *conn, enum ipor_conn_event event)
{
	struct ipor_rc *rc = conn->rc;
	unsigned long flags;

	spin_lock_irqsave(&rc->lock, flags);
	ipor_conn_notify_locked(conn, event);
	spin_unlock_irqrestore(&rc->lock, flags);
}

/* From the CM's callback: hand a request to the worker, if there is room. */
int ipor_rc_add_inbound(struct ipor_conn *conn)
{
	struct ipor_rc *rc = conn->rc;
	int err = 0;

	spin_lock_irq(&rc->lock);
	if (!rc->accepting) {
		err = -ENETDOWN;
	} else if (rc->quota.conns[true] >= ipor_quota_ceiling(rc, true)) {
		ipor_count(rc->ctx, IPOR_STAT_CONN_OVER_LIMIT);
		err = -ENOSPC;
	} else {
		rc->quota.conns[true]++;
		ipor_conn_notify_locked(conn, IPOR_CONN_EV_REQ);
	}
	spin_unlock_irq(&rc->lock);
	return err;
}

void ipor_rc_remove(struct ipor_conn *conn)
{
	struct ipor_rc *rc = conn->rc;

	list_del(&conn->node);

	spin_lock_irq(&rc->lock);
	rc->quota.conns[conn->inbound]--;
	/* With every bit set, no late event puts it on the list again. */
	conn->events = ULONG_MAX;
	list_del(&conn->pending);
	spin_unlock_irq(&rc->lock);
}

/* Take the first pending connection. A new one joins rc->conns here. */
static struct ipor_conn *ipor_rc_take_pending(struct ipor_rc *rc)
{
	struct ipor_conn *conn;

	spin_lock_irq(&rc->lock);
	conn = list_first_entry_or_null(&rc->pending, typeof(*conn), pending);
	if (conn)
		list_del_init(&conn->pending);
	spin_unlock_irq(&rc->lock);

	if (conn && list_empty(&conn->node))
		list_add_tail(&conn->node, &rc->conns);
	return conn;
}

static void ipor_rc_make_all_pending(struct ipor_rc *rc)
{
	struct ipor_conn *conn;

	list_for_each_entry(conn, &rc->conns, node) {
		spin_lock_irq(&rc->lock);
		if (list_empty(&conn->pending))
			list_add_tail(&conn->pending, &rc->pending);
		spin_unlock_irq(&rc->lock);
	}
}

/*
 * In the worker, while the link is live: step the connections that have events.
 * All are due each tick, and with @all because a setting has changed.
 *
 * A step may wait milliseconds for firmware. So this returns after a jiffy, and
 * the worker sees to joins and paths before it goes on.
 */
void ipor_rc_service(struct ipor_rc *rc, bool all)
{
	unsigned long start = jiffies;
	struct ipor_conn *conn;

	if (all || jiffies - rc->checked_at >= IPOR_CONN_TICK) {
		rc->checked_at = jiffies;
		ipor_rc_make_all_pending(rc);
	}

	while ((conn = ipor_rc_take_pending(rc))) {
		ipor_conn_step(conn);
		if (time_after(jiffies, start)) {
			ipor_wake(rc->ctx, IPOR_EVENT_QUEUED);
			break;
		}
	}
	if (!list_empty(&rc->conns))
		ipor_worker_run_by(&rc->ctx->worker,
				   rc->checked_at + IPOR_CONN_TICK);
}

static void ipor_rc_set_accepting(struct ipor_rc *rc, bool accepting)
{
	spin_lock_irq(&rc->lock);
	rc->accepting = accepting;
	spin_unlock_irq(&rc->lock);
}

/* In the worker: accept connections. */
void ipor_rc_start(struct ipor_rc *rc)
{
	ipor_rc_set_accepting(rc, true);
}

/*
 * In the worker, while the link is not live: destroy all connections, and
 * refuse new ones. Their completions stay in the CQs, to be purged.
 */
void ipor_rc_stop(struct ipor_rc *rc)
{
	struct ipor_conn *conn, *next;

	ipor_rc_set_accepting(rc, false);
	while (ipor_rc_take_pending(rc))
		;
	list_for_each_entry_safe(conn, next, &rc->conns, node) {
		ipor_conn_destroy(conn);
		cond_resched();
	}
}

static void ipor_rc_settings_changed(struct ipor_rc *rc)
{
	ASSERT_RTNL();
	if (netif_running(rc->ctx->dev))
		ipor_wake(rc->ctx, IPOR_EVENT_RC);
}

void ipor_rc_set_mode(struct ipor_rc *rc, enum ipor_mode mode)
{
	WRITE_ONCE(rc->mode, mode);
	ipor_rc_settings_changed(rc);
}

void ipor_rc_set_rx_channels(struct ipor_rc *rc, unsigned int count)
{
	WRITE_ONCE(rc->rx_channels, count);
	ipor_rc_settings_changed(rc);
}

/* Under RTNL: close the inbound connections, if UD now needs all packets. */
void ipor_rc_yield_to_ud(struct ipor_rc *rc)
{
	ipor_rc_settings_changed(rc);
	ipor_gro_await_closing(rc);
}

/* The link has no connections, and its services are now numbered by @qpn. */
int ipor_rc_listen(struct ipor_rc *rc, u32 qpn)
{
	int err;

	if (qpn == rc->qpn)
		return 0;

	ipor_rc_unlisten(rc);
	rc->qpn = qpn;
	err = rc->supported ? ipor_cm_listen(rc) : 0;
	if (err) {
		ipor_rc_unlisten(rc);
		rc->qpn = 0;
	}
	return err;
}

/* @event hears what becomes of each remote link's connections. */
int ipor_rc_init(struct ipor_rc *rc, const struct ipor_ud *ud,
		 ipor_rc_event_fn *event)
{
	struct ipor_io *io = ud->io;
	struct ipor_ctx *ctx = io->ctx;
	int err;

	rc->ctx = ctx;
	rc->io = io;
	rc->binding = ud->binding;
	rc->ud = ud;
	rc->event = event;
	rc->supported = rdma_cap_ib_cm(ctx->ibdev, ctx->port->num);
	ipor_bulk_init(&rc->bulk);
	INIT_LIST_HEAD(&rc->conns);
	spin_lock_init(&rc->lock);
	INIT_LIST_HEAD(&rc->pending);

	rc->queues = kcalloc(io->nr_queues, sizeof(*rc->queues), GFP_KERNEL);
	if (!rc->queues)
		return -ENOMEM;

	err = ipor_rc_listen(rc, ud->qpn);
	if (err)
		ipor_rc_exit(rc);
	return err;
}

/* The link has no connections. */
void ipor_rc_exit(struct ipor_rc *rc)
{
	ipor_rc_unlisten(rc);
	kfree(rc->queues);
}
