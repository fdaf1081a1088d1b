// SPDX-License-Identifier: GPL-2.0
/*
 * A connection has a claim on its link's quota from its handshake until it
 * starts to close. When the quota is used up, a new connection takes the place
 * of an idle one, or else of one whose remote link has at least two more.
 */

#include <linux/jhash.h>
#include <linux/moduleparam.h>

#include "rc/conn.h"

#define IPOR_MAX_UNCLAIMED	64U
#define IPOR_SCORE_IDLE		BIT(31)

static unsigned int ipor_max_connections = 1024;
module_param_named(max_connections, ipor_max_connections, uint, 0644);
MODULE_PARM_DESC(max_connections,
		 "Most RC connections of a link, in each direction");

/* A remote link that has connections to us */
struct ipor_origin {
	struct hlist_node	node;
	struct ipor_addr	addr;
	unsigned int		nr_conns;
};

static enum ipor_resource ipor_quota_resource(bool inbound)
{
	return inbound ? IPOR_RES_INBOUND : IPOR_RES_OUTBOUND;
}

static unsigned int ipor_quota_allowed(const struct ipor_rc *rc, bool inbound)
{
	const struct ipor_ctx *ctx = rc->ctx;
	unsigned int allowed;

	allowed = ipor_budget_allowance(ctx->port->budget,
					ipor_quota_resource(inbound),
					ctx->limits.rc_max_conns,
					READ_ONCE(rc->quota.claims[inbound]));
	return min3(allowed, READ_ONCE(ipor_max_connections),
		    inbound ? ctx->limits.rc_max_inbound :
			      ctx->limits.rc_max_outbound);
}

/* The most connections, counting those that await a claim or are closing */
unsigned int ipor_quota_ceiling(const struct ipor_rc *rc, bool inbound)
{
	/* Claims must still change hands after the limit falls below them. */
	unsigned int allowed = max(ipor_quota_allowed(rc, inbound),
				   READ_ONCE(rc->quota.claims[inbound]));

	return allowed + min(allowed / 4 + 2, IPOR_MAX_UNCLAIMED);
}

static int ipor_origin_get(struct ipor_conn *conn)
{
	u32 hash = jhash(&conn->remote, sizeof(conn->remote), 0);
	struct ipor_quota *quota = &conn->rc->quota;
	struct ipor_origin *origin;

	hash_for_each_possible(quota->origins, origin, node, hash)
		if (!memcmp(&origin->addr, &conn->remote, sizeof(conn->remote)))
			goto found;

	origin = kzalloc(sizeof(*origin), GFP_KERNEL);
	if (!origin)
		return -ENOMEM;

	origin->addr = conn->remote;
	hash_add(quota->origins, &origin->node, hash);
found:
	origin->nr_conns++;
	conn->claim.origin = origin;
	return 0;
}

static void ipor_origin_put(struct ipor_origin *origin)
{
	if (!origin || --origin->nr_conns)
		return;

	hash_del(&origin->node);
	kfree(origin);
}

/* How many connections @conn's remote link has that way, @conn included */
static unsigned int ipor_quota_share(const struct ipor_conn *conn)
{
	return conn->inbound ? conn->claim.origin->nr_conns :
			       ipor_rc_peer_conns(conn->peer);
}

/* How readily @old gives way to @new; 0 if it does not. */
static unsigned int ipor_quota_score(struct ipor_conn *old,
				     const struct ipor_conn *new)
{
	unsigned int theirs = ipor_quota_share(old);
	unsigned int ours = ipor_quota_share(new);
	bool same = old->claim.origin == new->claim.origin &&
		    old->peer == new->peer;
	bool idle = ipor_conn_idle_for(old, IPOR_EVICT_IDLE);
	/* A peer that seems dead displaces no connection that is in use. */
	bool dead = new->peer && new->peer->seems_dead;

	if (old->state == IPOR_CONN_REQ_SENT)
		return idle && ours == 1 && !dead ? IPOR_SCORE_IDLE : 0;
	/* No peer loses its only connection to another's second. */
	if (idle && (theirs > 1 || ours == 1 || same))
		return IPOR_SCORE_IDLE + theirs;
	return theirs > ours && !dead ? theirs : 0;
}

/* Close a connection in favour of @conn, on @queue unless that is NULL. */
bool ipor_quota_evict(const struct ipor_conn *conn,
		      const struct ipor_queue *queue)
{
	struct ipor_conn *old, *victim = NULL;
	unsigned int score, best = 0;

	list_for_each_entry(old, &conn->rc->conns, node) {
		if (old == conn || !old->claim.granted ||
		    old->inbound != conn->inbound ||
		    (queue && old->qp.queue != queue))
			continue;

		score = ipor_quota_score(old, conn);
		if (score > best) {
			best = score;
			victim = old;
		}
	}
	if (!victim)
		return false;

	if (victim->state == IPOR_CONN_REQ_SENT)
		ipor_conn_abort(victim, IPOR_STAT_CONN_FAILED,
				IPOR_CLOSE_ERROR);
	else if (best & IPOR_SCORE_IDLE)
		ipor_conn_retire(victim, IPOR_STAT_CONN_IDLE);
	else
		ipor_conn_retire(victim, IPOR_STAT_CONN_DISPLACED);
	return true;
}

static void ipor_quota_add(const struct ipor_conn *conn, int count)
{
	unsigned int *claims = &conn->rc->quota.claims[conn->inbound];

	WRITE_ONCE(*claims, *claims + count);
	ipor_budget_charge(conn->rc->ctx->port->budget,
			   ipor_quota_resource(conn->inbound), count);
}

/* Returns -ENOSPC at the limit. ipor_quota_release() must follow anyway. */
int ipor_quota_claim(struct ipor_conn *conn)
{
	struct ipor_rc *rc = conn->rc;
	bool inbound = conn->inbound;

	if (inbound && ipor_origin_get(conn))
		return -ENOMEM;
	if (rc->quota.claims[inbound] >= ipor_quota_allowed(rc, inbound) &&
	    !ipor_quota_evict(conn, NULL))
		return -ENOSPC;

	conn->claim.granted = true;
	ipor_quota_add(conn, 1);
	return 0;
}

void ipor_quota_release(struct ipor_conn *conn)
{
	if (conn->claim.granted)
		ipor_quota_add(conn, -1);
	ipor_origin_put(conn->claim.origin);
	conn->claim = (struct ipor_claim) {};
}
