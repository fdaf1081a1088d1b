/* SPDX-License-Identifier: GPL-2.0 */
/* A link's multicast groups. */
#ifndef _IPOR_DEST_GROUP_H
#define _IPOR_DEST_GROUP_H

#include "dest/table.h"
#include "ud/ud.h"

struct ipor_groups {
	struct ipor_dest_list		list;

	/* Constant */
	const struct ipor_binding	*binding;
	struct ipor_ud			*ud;

	bool				umcast;

	/* The worker's */
	struct ipor_group		*broadcast;
	struct list_head		attached;
	bool				stale;	/* the netdev's list differs */
	unsigned int			epoch;	/* of the last sync with it */
	unsigned long			synced_at;
};

/* The fabric's answer to a join */
struct ipor_join_answer {
	int				err;
	u16				sa_status;
	enum ipor_join_refusal		cause;
	struct ib_sa_mcmember_rec	record;	/* unless @err */
};

void ipor_groups_init(struct ipor_groups *groups, struct ipor_dest_table *table,
		      struct ipor_ud *ud);
int ipor_groups_start(struct ipor_groups *groups);
void ipor_groups_stop(struct ipor_groups *groups);
void ipor_groups_service(struct ipor_groups *groups, bool rx_mode_changed,
			 bool live);
void ipor_groups_retry_soon(struct ipor_groups *groups);
bool ipor_broadcast_poll(struct ipor_groups *groups,
			 struct ipor_join_answer *answer);
enum ipor_error ipor_broadcast_complete(struct ipor_groups *groups,
					const struct ipor_join_answer *answer,
					int err);
void ipor_group_send(struct ipor_groups *groups, struct ipor_queue *queue,
		     struct sk_buff *skb);

static inline bool ipor_groups_umcast(const struct ipor_groups *groups)
{
	return READ_ONCE(groups->umcast);
}

/* With umcast, a group that a program joins through rdma_cm is left to it. */
static inline void ipor_groups_set_umcast(struct ipor_groups *groups, bool on)
{
	WRITE_ONCE(groups->umcast, on);
}

#endif /* _IPOR_DEST_GROUP_H */
