/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A destination is a peer or a group that a link can address. Both kinds share
 * one table, and hold packets until they have an address handle.
 */
#ifndef _IPOR_DEST_TABLE_H
#define _IPOR_DEST_TABLE_H

#include <linux/rhashtable.h>

#include "dest/timers.h"
#include "fabric/binding.h"
#include "io/queue.h"
#include "io/sent.h"

struct ipor_dest;

/*
 * A link may leave only so many requests of each class unanswered. No class
 * waits for another, so dead or made-up peers keep no live one from its path.
 */
enum ipor_request_class {
	IPOR_REQUEST_GROUP,
	IPOR_REQUEST_URGENT,	/* a new peer, or one that repeats its ARP */
	IPOR_REQUEST_STRANGER,	/* a new peer that is owed only an ARP reply */
	IPOR_REQUEST_RETRY,	/* a peer that has a path, or has failed */
	IPOR_NR_REQUEST_CLASSES,
};

/* All but @describe are called by the worker. */
struct ipor_dest_ops {
	/* Act on what has happened, and send a request if need be. */
	void (*service)(struct ipor_dest *dest);
	/* Remove it if it has been unused for long enough. */
	void (*expire)(struct ipor_dest *dest);
	/* Under RCU: add what only this kind knows. */
	void (*describe)(const struct ipor_dest *dest,
			 struct ipor_dest_info *info);
	/* Give up what it has from the fabric and the device. */
	void (*release)(struct ipor_dest *dest);
};

/* What a queue last sent to, under its transmit lock */
struct ipor_recent_dest {
	struct ipor_dest	*dest;
	unsigned long		removals;	/* the table's, at that time */
} ____cacheline_aligned_in_smp;

struct ipor_dest_table {
	struct ipor_ctx		*ctx;
	struct rhashtable	hash;
	struct ipor_recent_dest	*recent;	/* by queue */
	unsigned long		removals;	/* written by the worker */

	/* Guards the fields down to @held_bytes, and each ipor_dest_list. */
	spinlock_t		lock ____cacheline_aligned_in_smp;
	struct list_head	scheduled;	/* to service at once */
	struct list_head	waiting[IPOR_NR_REQUEST_CLASSES]; /* for room */
	struct list_head	holders;	/* of packets, oldest first */
	unsigned int		held_bytes;

	/* The worker's */
	unsigned int		unanswered[IPOR_NR_REQUEST_CLASSES];
	unsigned int		max_unanswered;
};

/* The destinations of one kind, oldest first */
struct ipor_dest_list {
	struct ipor_dest_table		*table;
	const struct ipor_dest_ops	*ops;
	struct list_head		head;
	unsigned int			count;
	unsigned long			last_serial;

	/* The worker's */
	unsigned long			expired_at;
	bool				needs_room;
};

/*
 * Found under RCU. Any context may add one, and only the worker removes it. It
 * is the first member of a kmalloc()ed peer or group.
 */
struct ipor_dest {
	struct rhash_head	hash;
	struct ipor_addr	key;	/* without flags */
	struct ipor_ah __rcu	*ah;
	unsigned long		used_at;
	struct ipor_sent	sent;	/* a peer's, once it has a path */
	struct ipor_dest_list	*list;
	unsigned long		serial;	/* orders it, for walks */

	struct timer_list	timer;	/* has it serviced after a backoff */
	struct list_head	path_node;	/* a peer's; see path.h */

	/* Written by workers, read by anyone */
	u32			lid;
	enum ipor_error		error;	/* the last; a success leaves it */
	unsigned long		error_at;

	/* Under the table's lock */
	bool			unlinked;
	struct list_head	node;		/* in @list */
	struct list_head	queued;		/* for service */
	struct list_head	holder;
	struct sk_buff_head	held;

	struct rcu_head		rcu;
};

static const struct rhashtable_params ipor_dest_params = {
	.head_offset		= offsetof(struct ipor_dest, hash),
	.key_offset		= offsetof(struct ipor_dest, key),
	.key_len		= sizeof(struct ipor_addr),
	.automatic_shrinking	= true,
};

/* Under RCU */
static inline struct ipor_dest *ipor_dest_find(struct ipor_dest_table *table,
					       const struct ipor_addr *key)
{
	return rhashtable_lookup(&table->hash, key, ipor_dest_params);
}

/* Under RCU and the transmit lock of @queue, whose packets come in runs */
static inline struct ipor_dest *
ipor_dest_find_for(struct ipor_dest_table *table, struct ipor_queue *queue,
		   const struct ipor_addr *key)
{
	/* Pairs with ipor_dest_remove(). */
	unsigned long removals = smp_load_acquire(&table->removals);
	struct ipor_recent_dest *recent = &table->recent[queue->index];
	struct ipor_dest *dest = recent->dest;

	if (dest && recent->removals == removals &&
	    dest->key.flags_qpn == key->flags_qpn &&
	    ipv6_addr_equal(&dest->key.gid, &key->gid))
		return dest;

	recent->dest = ipor_dest_find(table, key);
	recent->removals = removals;
	return recent->dest;
}

static inline bool ipor_dest_idle_for(const struct ipor_dest *dest,
				      unsigned long time)
{
	return jiffies - READ_ONCE(dest->used_at) > time;
}

static inline bool ipor_dest_is_resolved(const struct ipor_dest *dest)
{
	return rcu_access_pointer(dest->ah);
}

static inline bool ipor_dest_holds_packets(const struct ipor_dest *dest)
{
	return !skb_queue_empty_lockless(&dest->held);
}

static inline unsigned int ipor_dest_count(const struct ipor_dest_list *list)
{
	return READ_ONCE(list->count);
}

/* For link/ */
int ipor_dest_table_init(struct ipor_dest_table *table,
			 const struct ipor_binding *binding);
void ipor_dest_table_exit(struct ipor_dest_table *table);
void ipor_dest_table_service(struct ipor_dest_table *table);
void ipor_dest_list_expire(struct ipor_dest_list *list, bool needs_room);
void ipor_dest_list_walk(struct ipor_dest_list *list,
			 struct ipor_cursor *cursor, ipor_visit_fn *visit,
			 void *context);

/* table.c */
void ipor_dest_list_init(struct ipor_dest_list *list,
			 struct ipor_dest_table *table,
			 const struct ipor_dest_ops *ops);
struct ipor_dest *ipor_dest_add(struct ipor_dest_list *list,
				struct ipor_dest *dest,
				const struct ipor_addr *key,
				unsigned int limit);
unsigned int ipor_dest_list_allowed(const struct ipor_dest_list *list);
void ipor_dest_list_for_each(struct ipor_dest_list *list,
			     void (*visit)(struct ipor_dest *dest));
void ipor_dest_remove(struct ipor_dest *dest);
void ipor_dest_set_ah(struct ipor_dest *dest, struct ipor_ah *ah, u32 lid);
void ipor_dest_set_error(struct ipor_dest *dest, enum ipor_error error);
void ipor_dest_schedule(struct ipor_dest *dest);
void ipor_dest_schedule_locked(struct ipor_dest *dest);
void ipor_dest_await_room(struct ipor_dest *dest,
			  enum ipor_request_class class);

/* hold.c */
void ipor_dest_hold(struct ipor_dest *dest, struct sk_buff *skb);
bool __ipor_dest_holds_flow(struct ipor_dest *dest, struct sk_buff *skb);
void ipor_dest_resend(struct ipor_dest *dest);
void ipor_dest_drop_held(struct ipor_dest *dest);
void ipor_dest_drop_unroutable(struct ipor_ctx *ctx, struct sk_buff *skb,
			       int err);

/*
 * Under RCU: return the address handle for sending @skb to @dest, which may be
 * an ERR_PTR(). If there is none, @skb has been held or dropped.
 */
static inline struct ipor_ah *ipor_dest_prepare_send(struct ipor_ctx *ctx,
						     struct ipor_dest *dest,
						     struct sk_buff *skb)
{
	struct ipor_ah *ah;

	if (IS_ERR(dest)) {
		ipor_dest_drop_unroutable(ctx, skb, PTR_ERR(dest));
		return NULL;
	}

	/* Writing for each packet would bounce the line among the queues. */
	if (ipor_dest_idle_for(dest, 0))
		WRITE_ONCE(dest->used_at, jiffies);
	ah = rcu_dereference(dest->ah);
	if (unlikely(!ah))
		ipor_dest_hold(dest, skb);
	return ah;
}

/* Under a transmit lock: would @skb overtake a held packet of its flow? */
static inline bool ipor_dest_holds_flow(struct ipor_dest *dest,
					struct sk_buff *skb)
{
	return unlikely(ipor_dest_holds_packets(dest)) &&
	       __ipor_dest_holds_flow(dest, skb);
}

#endif /* _IPOR_DEST_TABLE_H */
