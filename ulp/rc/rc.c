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
	} else if (rc->nr_inbound >= ipor_slots_ceiling(rc, true)) {
		ipor_count(rc->ctx, IPOR_STAT_CONN_OVER_LIMIT);
		err = -ENOSPC;
	} else {
		rc->nr_inbound++;
		ipor_conn_notify_locked(conn, IPOR_CONN_EV_REQ);
	}
	spin_unlock_irq(&rc->lock);
	return err;
}

/* Returns -ENOSPC if there are too many, but counts @conn even then. */
int ipor_rc_add_outbound(struct ipor_conn *conn)
{
	struct ipor_rc *rc = conn->rc;

	return ++rc->nr_outbound > ipor_slots_ceiling(rc, false) ? -ENOSPC : 0;
}

void ipor_rc_remove(struct ipor_conn *conn)
{
	struct ipor_rc *rc = conn->rc;

	list_del(&conn->node);
	rc->nr_outbound -= !conn->inbound;

	spin_lock_irq(&rc->lock);
	rc->nr_inbound -= conn->inbound;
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

/**
 * ipor_rc_service() - step the connections that have events, and all of them
 *	each tick
 * @rc: the link's connections
 * @all: whether a setting has changed, so that all are due now
 *
 * A step may wait milliseconds for firmware. So this returns after a jiffy, and
 * the worker sees to joins and paths before it goes on.
 *
 * Context: The worker, while the link is live.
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

/**
 * ipor_rc_start() - accept connections
 * @rc: the link's connections
 *
 * Context: The worker.
 */
void ipor_rc_start(struct ipor_rc *rc)
{
	ipor_rc_set_accepting(rc, true);
}

/**
 * ipor_rc_stop() - destroy all connections, and refuse new ones
 * @rc: the link's connections
 *
 * Nothing is drained. Their completions stay in the CQs, to be purged.
 *
 * Context: The worker, while the link is not live.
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

/**
 * ipor_rc_set_mode() - choose which connections are made and kept
 * @rc: the link's connections
 * @mode: the mode
 *
 * Context: RTNL.
 */
void ipor_rc_set_mode(struct ipor_rc *rc, enum ipor_mode mode)
{
	WRITE_ONCE(rc->mode, mode);
	ipor_rc_settings_changed(rc);
}

/**
 * ipor_rc_set_rx_channels() - choose how many queues take inbound connections
 * @rc: the link's connections
 * @count: the number
 *
 * Context: RTNL.
 */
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

/**
 * ipor_rc_listen() - listen for connections under a QPN, and no earlier one
 * @rc: the link's connections, which has none
 * @qpn: in the link's address; its services are numbered by it
 *
 * Return: 0, or a negative errno.
 */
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

/**
 * ipor_rc_init() - set a link up for connections, and listen for them
 * @rc: the link's connections
 * @ud: the link's UD, whose queues, binding and QPN they share
 * @report: hears what becomes of each remote link's connections
 *
 * Return: 0, or a negative errno.
 */
int ipor_rc_init(struct ipor_rc *rc, const struct ipor_ud *ud,
		 ipor_rc_report_fn *report)
{
	struct ipor_io *io = ud->io;
	struct ipor_ctx *ctx = io->ctx;
	int err;

	rc->ctx = ctx;
	rc->io = io;
	rc->binding = ud->binding;
	rc->ud = ud;
	rc->report = report;
	rc->supported = rdma_cap_ib_cm(ctx->ibdev, ctx->port->num);
	ipor_flows_init(&rc->flows);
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

/**
 * ipor_rc_exit() - undo ipor_rc_init(), once there are no connections
 * @rc: the link's connections
 */
void ipor_rc_exit(struct ipor_rc *rc)
{
	ipor_rc_unlisten(rc);
	kfree(rc->queues);
}
