/* SPDX-License-Identifier: GPL-2.0 */
/* How many connections a link has, and who gets one when they run out. */
#ifndef _IPOR_RC_QUOTA_H
#define _IPOR_RC_QUOTA_H

#include <linux/hashtable.h>

struct ipor_conn;
struct ipor_queue;
struct ipor_rc;

/**
 * struct ipor_quota - a link's counts of connections, by &ipor_conn.inbound
 * @conns: all that exist. &ipor_rc.lock guards the inbound count.
 * @claims: those that are connecting or open, which the limits are about
 * @origins: the remote links that have inbound claims
 */
struct ipor_quota {
	unsigned int	conns[2];
	unsigned int	claims[2];
	DECLARE_HASHTABLE(origins, 6);
};

/* A connection's part of that */
struct ipor_claim {
	bool			granted;
	struct ipor_origin	*origin;	/* inbound only */
};

unsigned int ipor_quota_ceiling(const struct ipor_rc *rc, bool inbound);
int ipor_quota_claim(struct ipor_conn *conn);
void ipor_quota_release(struct ipor_conn *conn);
bool ipor_quota_evict(const struct ipor_conn *conn,
		      const struct ipor_queue *queue);

#endif /* _IPOR_RC_QUOTA_H */
