// SPDX-License-Identifier: GPL-2.0
/* What peers and groups share: the table, waiting packets and retries. */

#include "dest.h"
#include "device.h"

#define IPOR_MAX_HELD_PACKETS	64	/* per destination */
#define IPOR_MAX_HELD_BYTES	SZ_8M	/* per link */
#define IPOR_BACKOFF_REFUSED	(8 * HZ)
#define IPOR_BACKOFF_SILENT	(2 * HZ)
#define IPOR_RETRY_TICK		(HZ / 8)
#define IPOR_SWEEP_TICK		(10 * HZ)

static struct ipor_dest_list *ipor_dest_list(struct ipor_link *link,
					     const struct ipor_addr *key)
{
	return ipor_addr_qpn(key) == IPOR_MULTICAST_QPN ? &link->groups :
							  &link->peers;
}

/*
 * Returns the destination for @key, which another CPU may have just made, or
 * -ENOSPC if its list already has @limit members. @size covers its container.
 */
struct ipor_dest *ipor_dest_create(struct ipor_link *link,
				   const struct ipor_addr *key,
				   const struct ipor_dest_ops *ops, size_t size,
				   unsigned int limit)
{
	struct ipor_dest_list *list = ipor_dest_list(link, key);
	struct ipor_dest *dest, *other = ERR_PTR(-ENOSPC);

	dest = kzalloc(size, GFP_ATOMIC | __GFP_NOWARN);
	if (!dest)
		return ERR_PTR(-ENOMEM);

	dest->key = *key;
	dest->link = link;
	dest->ops = ops;
	dest->used = jiffies;
	kref_init(&dest->refs);
	INIT_LIST_HEAD(&dest->todo);
	INIT_LIST_HEAD(&dest->holder);
	__skb_queue_head_init(&dest->held);

	spin_lock_bh(&link->lock);
	if (list->count < limit)
		other = rhashtable_lookup_get_insert_fast(&link->dests, &dest->hash,
							  ipor_dest_params);
	if (!other) {
		list_add_tail(&dest->node, &list->head);
		WRITE_ONCE(list->count, list->count + 1);
		atomic_inc(&link->device->used[IPOR_RES_DESTS]);
		dest->serial = ++list->serial;
	}
	spin_unlock_bh(&link->lock);

	if (other)
		kfree(dest);
	return other ?: dest;
}

static void ipor_dest_free(struct kref *refs)
{
	struct ipor_dest *dest = container_of(refs, struct ipor_dest, refs);

	kfree_rcu(dest, rcu);
}

void ipor_dest_put(struct ipor_dest *dest)
{
	kref_put(&dest->refs, ipor_dest_free);
}

static void ipor_dest_poke_locked(struct ipor_dest *dest)
{
	lockdep_assert_held(&dest->link->lock);
	if (dest->dead)
		return;

	list_move_tail(&dest->todo, &dest->link->todo);
	ipor_wake(dest->link, IPOR_EVENT_OTHER);
}

/* Have the worker service @dest. */
void ipor_dest_poke(struct ipor_dest *dest)
{
	spin_lock_bh(&dest->link->lock);
	ipor_dest_poke_locked(dest);
	spin_unlock_bh(&dest->link->lock);
}

void ipor_dest_post_answer(struct ipor_dest *dest, int err)
{
	dest->answered = true;
	dest->answer = err;
	ipor_dest_poke_locked(dest);
}

static void ipor_dest_take_held_locked(struct ipor_dest *dest, struct sk_buff_head *skbs)
{
	struct sk_buff *skb;

	skb_queue_walk(&dest->held, skb)
		dest->link->held_bytes -= skb->truesize;
	skb_queue_splice_tail_init(&dest->held, skbs);
	list_del_init(&dest->holder);
}

/* Keep @skb until @dest has a path, or the connection that @skb needs. */
void ipor_dest_hold(struct ipor_dest *dest, struct sk_buff *skb)
{
	struct ipor_link *link = dest->link;
	struct sk_buff_head dropped;

	/* Its socket may have other destinations to send to meanwhile. */
	skb_orphan(skb);
	__skb_queue_head_init(&dropped);

	spin_lock_bh(&link->lock);
	if (dest->dead || skb_queue_len(&dest->held) >= IPOR_MAX_HELD_PACKETS) {
		__skb_queue_tail(&dropped, skb);
	} else {
		if (skb_queue_empty(&dest->held)) {
			list_add_tail(&dest->holder, &link->holders);
			/* The worker may have finished with @dest since the caller looked. */
			ipor_dest_poke_locked(dest);
		}
		link->held_bytes += skb->truesize;
		__skb_queue_tail(&dest->held, skb);
	}
	/* The destination that has waited longest is the likeliest to be dead. */
	while (link->held_bytes > IPOR_MAX_HELD_BYTES)
		ipor_dest_take_held_locked(list_first_entry(&link->holders, struct ipor_dest,
							    holder), &dropped);
	spin_unlock_bh(&link->lock);

	ipor_drop_all(link, &dropped, IPOR_TX_HOLD_FULL);
}

static void ipor_dest_take_held(struct ipor_dest *dest, struct sk_buff_head *skbs)
{
	__skb_queue_head_init(skbs);
	spin_lock_bh(&dest->link->lock);
	ipor_dest_take_held_locked(dest, skbs);
	spin_unlock_bh(&dest->link->lock);
}

static void ipor_dest_drop_held(struct ipor_dest *dest)
{
	struct sk_buff_head skbs;

	ipor_dest_take_held(dest, &skbs);
	ipor_drop_all(dest->link, &skbs, IPOR_TX_UNRESOLVED);
}

void ipor_dest_resend(struct ipor_dest *dest)
{
	struct sk_buff_head skbs;
	struct sk_buff *skb;

	ipor_dest_take_held(dest, &skbs);
	while ((skb = __skb_dequeue(&skbs)))
		ipor_link_send(dest->link, skb);
}

void ipor_dest_set_ah(struct ipor_dest *dest, struct ipor_ah *ah)
{
	/* Only the worker writes it. */
	ipor_ah_put(rcu_replace_pointer(dest->ah, ah, true));
}

/* Put @dest on @list, unless it is to be serviced anyway. */
void ipor_dest_park(struct ipor_dest *dest, struct list_head *list, bool first)
{
	spin_lock_bh(&dest->link->lock);
	if (list_empty(&dest->todo))
		list_add(&dest->todo, first ? list : list->prev);
	spin_unlock_bh(&dest->link->lock);
}

/* Has the pause after a failure ended? If not, @dest is serviced again by then. */
bool ipor_dest_may_retry(struct ipor_dest *dest)
{
	if (!dest->backoff.delay || time_after_eq(jiffies, dest->backoff.until))
		return true;

	ipor_dest_park(dest, &dest->link->retrying, false);
	return false;
}

/* May @dest ask the fabric now? If not, it is serviced again when it may. */
bool ipor_dest_begin_asking(struct ipor_dest *dest)
{
	return ipor_dest_may_retry(dest) && ipor_turn_take(dest);
}

void ipor_dest_note_error(struct ipor_dest *dest, enum ipor_error error)
{
	WRITE_ONCE(dest->error_at, jiffies);
	WRITE_ONCE(dest->error, error);
}

static enum ipor_error ipor_dest_name_error(int err)
{
	switch (err) {
	case -EINVAL:
		return IPOR_ERROR_REFUSED;
	case -EMSGSIZE:
		return IPOR_ERROR_MTU_TOO_LARGE;
	case -ENOMEM:
		return IPOR_ERROR_NO_RESOURCES;
	default:
		return IPOR_ERROR_NO_ANSWER;
	}
}

/* A request has ended. After a failure any older answer stays in use. */
void ipor_dest_settle(struct ipor_dest *dest, int err)
{
	ipor_turn_end(dest);
	if (!err) {
		dest->backoff.delay = 0;
		return;
	}

	/* That is only a new SM's request to join again. */
	if (err != -ENETRESET)
		ipor_dest_note_error(dest, ipor_dest_name_error(err));
	ipor_backoff_extend(&dest->backoff, err == -EINVAL || err == -EMSGSIZE ?
			    IPOR_BACKOFF_REFUSED : IPOR_BACKOFF_SILENT);
	ipor_dest_park(dest, &dest->link->retrying, false);
	if (!rcu_access_pointer(dest->ah))
		ipor_dest_drop_held(dest);
}

/* Under the link's lock: move @dest to a list of the caller's, for removal. */
void ipor_dest_condemn(struct ipor_dest *dest, struct list_head *list)
{
	dest->dead = true;
	list_move_tail(&dest->node, list);
}

static void ipor_dest_remove(struct ipor_dest *dest)
{
	struct ipor_dest_list *list = ipor_dest_list(dest->link, &dest->key);
	struct ipor_link *link = dest->link;

	spin_lock_bh(&link->lock);
	rhashtable_remove_fast(&link->dests, &dest->hash, ipor_dest_params);
	list_del(&dest->node);
	list_del_init(&dest->todo);
	WRITE_ONCE(list->count, list->count - 1);
	atomic_dec(&link->device->used[IPOR_RES_DESTS]);
	spin_unlock_bh(&link->lock);

	dest->ops->retire(dest);
	ipor_turn_end(dest);
	ipor_dest_set_ah(dest, NULL);
	ipor_dest_drop_held(dest);
	ipor_dest_put(dest);
}

void ipor_dests_remove(struct list_head *condemned)
{
	struct ipor_dest *dest, *next;

	list_for_each_entry_safe(dest, next, condemned, node) {
		ipor_dest_remove(dest);
		cond_resched();
	}
}

static void ipor_dests_sweep(struct ipor_link *link, struct ipor_dest_list *list,
			     bool all)
{
	struct ipor_dest *dest, *next;
	LIST_HEAD(expired);

	spin_lock_bh(&link->lock);
	list_for_each_entry_safe(dest, next, &list->head, node)
		if (all || dest->ops->expired(dest))
			ipor_dest_condemn(dest, &expired);
	spin_unlock_bh(&link->lock);

	ipor_dests_remove(&expired);
}

/* Service the first destination on @list, if there is one. */
static bool ipor_dests_service_one(struct ipor_link *link, struct list_head *list)
{
	struct ipor_dest *dest;

	spin_lock_bh(&link->lock);
	dest = list_first_entry_or_null(list, struct ipor_dest, todo);
	if (dest)
		list_del_init(&dest->todo);
	spin_unlock_bh(&link->lock);

	if (dest)
		dest->ops->service(dest);
	cond_resched();
	return dest;
}

void ipor_dests_service(struct ipor_link *link)
{
	enum ipor_rank rank;
	LIST_HEAD(batch);

	if (!time_in_range_open(jiffies, link->swept, link->swept + IPOR_SWEEP_TICK)) {
		ipor_dests_sweep(link, &link->peers, false);
		ipor_dests_sweep(link, &link->groups, false);
		link->swept = jiffies;
	}
	ipor_run_by(link, link->swept + IPOR_SWEEP_TICK);

	/* News that comes during this batch waits, so that a flood cannot trap us. */
	spin_lock_bh(&link->lock);
	list_splice_init(&link->todo, &batch);
	if (!time_in_range_open(jiffies, link->retried, link->retried + IPOR_RETRY_TICK)) {
		list_splice_tail_init(&link->retrying, &batch);
		link->retried = jiffies;
	}
	spin_unlock_bh(&link->lock);

	while (ipor_dests_service_one(link, &batch))
		;
	for (rank = 0; rank < IPOR_NR_RANKS; rank++)
		while (ipor_turn_is_free(link, rank) &&
		       ipor_dests_service_one(link, &link->turns.waiting[rank]))
			;

	if (!list_empty(&link->retrying))
		ipor_run_by(link, jiffies + IPOR_RETRY_TICK);
}

/* The subnet changed: check each path on its next use, and retry what failed. */
void ipor_dests_distrust(struct ipor_link *link)
{
	struct ipor_dest *dest;

	WRITE_ONCE(link->path_epoch, link->path_epoch + 1);

	spin_lock_bh(&link->lock);
	list_for_each_entry(dest, &link->retrying, todo) {
		dest->backoff.delay = 0;
		ipor_backoff_extend(&dest->backoff, IPOR_BACKOFF_SILENT);
	}
	spin_unlock_bh(&link->lock);
}

/* Under RCU: visit those after @cursor, until @visit fails. */
void ipor_link_walk(struct ipor_link *link, bool groups, struct ipor_cursor *cursor,
		    int (*visit)(const struct ipor_dest_info *info, void *context),
		    void *context)
{
	struct list_head *head = groups ? &link->groups.head : &link->peers.head;
	struct ipor_dest_info info;
	struct ipor_dest *dest;

	spin_lock_bh(&link->lock);
	/* Skip from the start only if the cursor's own has gone. */
	dest = ipor_dest_find(link, &cursor->addr);
	if (!dest || dest->dead || dest->serial != cursor->serial)
		dest = list_entry(head, struct ipor_dest, node);
	list_for_each_entry_continue(dest, head, node) {
		if (dest->serial <= cursor->serial)
			continue;

		info = (struct ipor_dest_info) {
			.addr		= dest->key,
			.resolved	= rcu_access_pointer(dest->ah),
			.lid		= READ_ONCE(dest->lid),
			.error		= READ_ONCE(dest->error),
			.error_age	= (jiffies - READ_ONCE(dest->error_at)) / HZ,
		};
		dest->ops->describe(dest, &info);
		if (visit(&info, context))
			break;
		*cursor = (struct ipor_cursor) { dest->serial, dest->key };
	}
	spin_unlock_bh(&link->lock);
}

/* The datapath has stopped, so no more can appear. */
void ipor_dests_destroy(struct ipor_link *link)
{
	ipor_dests_sweep(link, &link->peers, true);
	ipor_dests_sweep(link, &link->groups, true);
}

int ipor_dests_init(struct ipor_link *link)
{
	INIT_LIST_HEAD(&link->peers.head);
	INIT_LIST_HEAD(&link->groups.head);
	INIT_LIST_HEAD(&link->todo);
	INIT_LIST_HEAD(&link->retrying);
	INIT_LIST_HEAD(&link->holders);
	ipor_turns_init(&link->turns);
	return rhashtable_init(&link->dests, &ipor_dest_params);
}

void ipor_dests_exit(struct ipor_link *link)
{
	rhashtable_destroy(&link->dests);
}
