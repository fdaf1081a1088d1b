/* SPDX-License-Identifier: GPL-2.0 */
/* Who gets a connection when there are too few. */
#ifndef _IPOR_RC_SLOTS_H
#define _IPOR_RC_SLOTS_H

#include <linux/hashtable.h>

struct ipor_conn;
struct ipor_queue;
struct ipor_rc;

struct ipor_slots {
	unsigned int	taken[2];	/* outbound, and inbound */
	DECLARE_HASHTABLE(origins, 6);
};

/* A connection's part of that */
struct ipor_slot {
	bool			taken;
	struct ipor_origin	*origin;	/* inbound only */
};

unsigned int ipor_slots_ceiling(const struct ipor_rc *rc, bool inbound);
int ipor_slot_take(struct ipor_conn *conn);
void ipor_slot_leave(struct ipor_conn *conn);
bool ipor_slot_evict(const struct ipor_conn *conn,
		     const struct ipor_queue *queue);

#endif /* _IPOR_RC_SLOTS_H */
