// SPDX-License-Identifier: GPL-2.0
/*
 * Who gets a connection when there are too few. A connection has a slot from its
 * handshake until it starts to close. When none is free, a new one takes the slot
 * of an idle one, or else of one whose peer has at least two more than its own.
 */

#include <linux/jhash.h>
#include <linux/moduleparam.h>

#include "conn.h"
#include "device.h"

#define IPOR_DISPLACE_IDLE	(2 * HZ)
#define IPOR_MAX_SLOTLESS	64U
#define IPOR_SCORE_IDLE		BIT(31)

static unsigned int ipor_max_connections = 1024;
module_param_named(max_connections, ipor_max_connections, uint, 0644);
MODULE_PARM_DESC(max_connections, "Most RC connections of a link, in each direction");

/* A remote link that has connections to us */
struct ipor_caller {
	struct hlist_node	node;
	struct ipor_addr	addr;
	unsigned int		nr_conns;
};

static enum ipor_resource ipor_slot_resource(bool inbound)
{
	return inbound ? IPOR_RES_INBOUND : IPOR_RES_OUTBOUND;
}

static unsigned int ipor_slots_allowed(const struct ipor_link *link, bool inbound)
{
	unsigned int allowed;

	allowed = ipor_device_allowance(link->device, ipor_slot_resource(inbound),
					link->limits.rc_max_conns,
					READ_ONCE(link->nr_slots[inbound]));
	if (inbound)
		allowed = min(allowed, link->limits.rc_max_inbound);
	return min(allowed, READ_ONCE(ipor_max_connections));
}

/* The most that may exist, counting those that await a slot or are closing */
unsigned int ipor_conns_ceiling(const struct ipor_link *link, bool inbound)
{
	/* The limit may have fallen below what is in use, and slots must still change hands. */
	unsigned int allowed = max(ipor_slots_allowed(link, inbound),
				   READ_ONCE(link->nr_slots[inbound]));

	return allowed + min(allowed / 4 + 2, IPOR_MAX_SLOTLESS);
}

static int ipor_caller_get(struct ipor_conn *conn)
{
	u32 hash = jhash(&conn->remote, sizeof(conn->remote), 0);
	struct ipor_caller *caller;

	hash_for_each_possible(conn->link->callers, caller, node, hash)
		if (!memcmp(&caller->addr, &conn->remote, sizeof(conn->remote)))
			goto found;

	caller = kzalloc(sizeof(*caller), GFP_KERNEL);
	if (!caller)
		return -ENOMEM;

	caller->addr = conn->remote;
	hash_add(conn->link->callers, &caller->node, hash);
found:
	caller->nr_conns++;
	conn->caller = caller;
	return 0;
}

static void ipor_caller_put(struct ipor_caller *caller)
{
	if (!caller || --caller->nr_conns)
		return;

	hash_del(&caller->node);
	kfree(caller);
}

/* How many connections its remote link has in this direction, itself included */
static unsigned int ipor_conn_share(const struct ipor_conn *conn)
{
	return conn->inbound ? conn->caller->nr_conns : conn->peer->nr_conns;
}

/* How readily @old gives way to @new; 0 if it does not. */
static unsigned int ipor_conn_score(struct ipor_conn *old, const struct ipor_conn *new)
{
	unsigned int theirs = ipor_conn_share(old), ours = ipor_conn_share(new);
	bool same = old->caller == new->caller && old->peer == new->peer;
	bool idle = ipor_conn_idle_for(old, IPOR_DISPLACE_IDLE);
	/* A peer that seems dead gets only what no other has a use for. */
	bool silent = new->peer && new->peer->silent;

	if (old->state == IPOR_CONN_DIALLING)
		return idle && ours == 1 && !silent ? IPOR_SCORE_IDLE : 0;
	/* No peer loses its only connection to another's second. */
	if (idle && (theirs > 1 || ours == 1 || same))
		return IPOR_SCORE_IDLE + theirs;
	return theirs > ours && !silent ? theirs : 0;
}

/* Close a connection in favour of @conn: one of @queue's, unless that is NULL. */
bool ipor_conn_displace(const struct ipor_conn *conn, const struct ipor_queue *queue)
{
	struct ipor_conn *old, *victim = NULL;
	unsigned int score, best = 0;

	list_for_each_entry(old, &conn->link->conns, node) {
		if (old == conn || !old->has_slot || old->inbound != conn->inbound ||
		    (queue && old->queue != queue))
			continue;

		score = ipor_conn_score(old, conn);
		if (score > best) {
			best = score;
			victim = old;
		}
	}
	if (!victim)
		return false;

	if (victim->state == IPOR_CONN_DIALLING)
		ipor_conn_close_for(victim, IPOR_CONN_FAILED, IPOR_ENDED_BADLY);
	else
		ipor_conn_close_for(victim, best & IPOR_SCORE_IDLE ? IPOR_CONN_IDLE :
				    IPOR_CONN_DISPLACED, IPOR_ENDED_CLEANLY);
	return true;
}

static void ipor_slots_add(const struct ipor_conn *conn, int count)
{
	struct ipor_link *link = conn->link;

	WRITE_ONCE(link->nr_slots[conn->inbound], link->nr_slots[conn->inbound] + count);
	atomic_add(count, &link->device->used[ipor_slot_resource(conn->inbound)]);
}

/* Returns -ENOSPC at the limit. ipor_conn_leave_slot() must follow even a failure. */
int ipor_conn_take_slot(struct ipor_conn *conn)
{
	struct ipor_link *link = conn->link;

	if (conn->inbound && ipor_caller_get(conn))
		return -ENOMEM;
	if (link->nr_slots[conn->inbound] >= ipor_slots_allowed(link, conn->inbound) &&
	    !ipor_conn_displace(conn, NULL))
		return -ENOSPC;

	conn->has_slot = true;
	ipor_slots_add(conn, 1);
	return 0;
}

void ipor_conn_leave_slot(struct ipor_conn *conn)
{
	if (conn->has_slot)
		ipor_slots_add(conn, -1);
	conn->has_slot = false;
	ipor_caller_put(conn->caller);
	conn->caller = NULL;
}
