/* SPDX-License-Identifier: GPL-2.0 */
/* Destinations: the peers and groups that a link can address. */
#ifndef _IPOR_DEST_H
#define _IPOR_DEST_H

#include <linux/rhashtable.h>

#include "fabric.h"
#include "ulp.h"

/* Held by its destination, and by send queues until their requests complete */
struct ipor_ah {
	struct ib_ah		*ah;
	struct ipor_link	*link;
	refcount_t		refs;
	union {
		struct llist_node	dead;
		struct rcu_head		rcu;
	};
};

struct ipor_dest;

/* All but describe are called by the worker. */
struct ipor_dest_ops {
	/* Act on the news, and ask the fabric if need be. */
	void (*service)(struct ipor_dest *dest);
	/* Under the link's lock: is it unused enough to forget? */
	bool (*expired)(const struct ipor_dest *dest);
	/* Under RCU: add what only this kind knows. */
	void (*describe)(const struct ipor_dest *dest, struct ipor_dest_info *info);
	/* Give up what it has from the fabric and the device. */
	void (*retire)(struct ipor_dest *dest);
};

/* Found under RCU. Anyone may create one, only the worker removes it. */
struct ipor_dest {
	struct rhash_head		hash;
	struct ipor_addr		key;	/* flags clear */
	struct ipor_ah __rcu		*ah;
	unsigned long			used;
	struct ipor_link		*link;
	const struct ipor_dest_ops	*ops;
	struct kref			refs;
	unsigned long			serial;

	/* Written by the worker, read by anyone */
	u32				lid;
	enum ipor_error			error;
	unsigned long			error_at;

	/* The worker's */
	struct ipor_backoff		backoff;
	bool				asking;
	bool				unapplied;	/* an answer awaits local resources */
	enum ipor_rank			rank;		/* while asking */
	struct ipor_sighting		*sighting;	/* the same, or NULL */

	/* Under the link's lock */
	bool				dead;
	bool				answered;
	int				answer;
	struct list_head		node;	/* peers or groups */
	struct list_head		todo;	/* todo, retrying or waiting */
	struct list_head		holder;
	struct sk_buff_head		held;

	struct rcu_head			rcu;
};

enum ipor_peer_flag {
	IPOR_PEER_STALE,	/* the path wants checking */
	IPOR_PEER_HEARD,	/* it has just spoken, so earlier failures say nothing */
	IPOR_PEER_ALIVE,	/* it is new, or has spoken since a connection last ended */
	IPOR_PEER_REFUSED,	/* its last connection was turned away */
	IPOR_PEER_UD_ONLY,	/* it is alive, yet no connection can be had */
};

struct ipor_peer {
	struct ipor_dest	dest;		/* must be first */
	unsigned int		path_epoch;
	unsigned long		flags;
	unsigned long		heard;
	unsigned long		doubted_at;	/* it may have restarted just before */
	u32			path_mtu;
	/* By get_jiffies_64(): no lane before the first, no connection before the second */
	u64			lanes_at;
	u64			dial_at;
	unsigned long		conn_delay;	/* after the next failure */
	/* Queues that have asked for a connection, or have one */
	DECLARE_BITMAP(wanted, IPOR_MAX_QUEUES);

	/* The worker's */
	DECLARE_BITMAP(fresh, IPOR_MAX_QUEUES);	/* dialled since the last pause began */
	struct ipor_peer_query	*query;
	struct sa_path_rec	path;
	struct ipor_conn	*dialling;
	unsigned int		nr_conns;	/* that one, and the open ones */
	u64			give_up_at;	/* or 0 */
	bool			silent;		/* a connection timed out or broke */

	/* The open ones. Sending on one takes its queue's transmit lock. */
	struct ipor_conn __rcu	*conns[];
};

/* How a peer's connection ended, for deciding when to try the next */
enum ipor_ending {
	IPOR_ENDED_CLEANLY,
	IPOR_ENDED_BADLY,
	IPOR_ENDED_BUSY,	/* one side is short of something */
	IPOR_ENDED_REFUSED,	/* the peer's mode has no lanes */
	IPOR_ENDED_UNKNOWN,	/* the peer has never heard of lanes */
};

static const struct rhashtable_params ipor_dest_params = {
	.head_offset		= offsetof(struct ipor_dest, hash),
	.key_offset		= offsetof(struct ipor_dest, key),
	.key_len		= sizeof(struct ipor_addr),
	.automatic_shrinking	= true,
};

static inline struct ipor_dest *ipor_dest_find(struct ipor_link *link,
					       const struct ipor_addr *key)
{
	return rhashtable_lookup(&link->dests, key, ipor_dest_params);
}

static inline bool ipor_dest_idle_for(const struct ipor_dest *dest,
				      unsigned long time)
{
	return jiffies - READ_ONCE(dest->used) > time;
}

static inline struct ipor_peer *ipor_peer_of(const struct ipor_dest *dest)
{
	return container_of(dest, struct ipor_peer, dest);
}

/* ah.c */
struct ipor_ah *ipor_ah_create(struct ipor_link *link, struct rdma_ah_attr *attr);
void ipor_ah_put(struct ipor_ah *ah);
void ipor_ah_reap(struct ipor_link *link);

/* dest.c, under RCU or in the worker */
struct ipor_dest *ipor_dest_create(struct ipor_link *link,
				   const struct ipor_addr *key,
				   const struct ipor_dest_ops *ops, size_t size,
				   unsigned int limit);
void ipor_dest_poke(struct ipor_dest *dest);
void ipor_dest_hold(struct ipor_dest *dest, struct sk_buff *skb);

/* dest.c, under the link's lock */
void ipor_dest_post_answer(struct ipor_dest *dest, int err);

/* dest.c, before and after the worker's life */
int ipor_dests_init(struct ipor_link *link);
void ipor_dests_exit(struct ipor_link *link);

/* dest.c, in the worker */
void ipor_dests_service(struct ipor_link *link);
void ipor_dests_distrust(struct ipor_link *link);
void ipor_dests_destroy(struct ipor_link *link);
void ipor_dests_remove(struct list_head *condemned);
void ipor_dest_condemn(struct ipor_dest *dest, struct list_head *list);
void ipor_dest_put(struct ipor_dest *dest);
void ipor_dest_park(struct ipor_dest *dest, struct list_head *list, bool first);
bool ipor_dest_may_retry(struct ipor_dest *dest);
bool ipor_dest_begin_asking(struct ipor_dest *dest);
void ipor_dest_note_error(struct ipor_dest *dest, enum ipor_error error);
void ipor_dest_settle(struct ipor_dest *dest, int err);
void ipor_dest_set_ah(struct ipor_dest *dest, struct ipor_ah *ah);
void ipor_dest_resend(struct ipor_dest *dest);

/* group.c */
bool ipor_group_key(const struct ipor_link *link, struct ipor_addr *addr);
struct ipor_dest *ipor_group_create_for_sending(struct ipor_link *link,
						const struct ipor_addr *key);
int ipor_groups_start(struct ipor_link *link);
void ipor_groups_sync(struct ipor_link *link);

/* peer.c */
struct ipor_dest *ipor_peer_create(struct ipor_link *link,
				   const struct ipor_addr *key);
void ipor_peer_refresh(struct ipor_peer *peer);
void ipor_peer_heard(struct ipor_link *link, const struct ipor_addr *addr, u32 port,
		     bool to_group);
void ipor_peer_has_lanes(struct ipor_link *link, const struct ipor_addr *addr);
void ipor_peers_thin(struct ipor_link *link);

/* dial.c, in any context */
enum ipor_transport ipor_peer_transport(const struct ipor_peer *peer);
bool ipor_peer_may_dial(const struct ipor_peer *peer);

/* dial.c, in the worker */
bool ipor_peer_dial(struct ipor_peer *peer);
void ipor_peer_end_pause(struct ipor_peer *peer);
void ipor_peer_forget_failures(struct ipor_peer *peer);
void ipor_peer_conn_ended(struct ipor_peer *peer, unsigned int queue,
			  enum ipor_ending ending);

#endif /* _IPOR_DEST_H */
