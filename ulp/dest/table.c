// SPDX-License-Identifier: GPL-2.0
/* Adds, services, lists and removes destinations. */

#include "dest/table.h"

void ipor_dest_schedule_locked(struct ipor_dest *dest)
{
	struct ipor_dest_table *table = dest->list->table;

	lockdep_assert_held(&table->lock);
	if (dest->unlinked)
		return;

	list_move_tail(&dest->queued, &table->scheduled);
	ipor_wake(table->ctx, IPOR_EVENT_QUEUED);
}

/* Have the worker service @dest. */
void ipor_dest_schedule(struct ipor_dest *dest)
{
	spin_lock_bh(&dest->list->table->lock);
	ipor_dest_schedule_locked(dest);
	spin_unlock_bh(&dest->list->table->lock);
}

static void ipor_dest_timeout(struct timer_list *timer)
{
	ipor_dest_schedule(container_of(timer, struct ipor_dest, timer));
}

/*
 * Have @dest serviced when @class has room for a request. Retries take turns.
 * Otherwise the newest goes first, and does not wait out a burst of others.
 */
void ipor_dest_await_room(struct ipor_dest *dest, enum ipor_request_class class)
{
	struct ipor_dest_table *table = dest->list->table;

	spin_lock_bh(&table->lock);
	if (list_empty(&dest->queued)) {
		if (class == IPOR_REQUEST_RETRY)
			list_add_tail(&dest->queued, &table->waiting[class]);
		else
			list_add(&dest->queued, &table->waiting[class]);
	}
	spin_unlock_bh(&table->lock);
}

/* Returns false if @list is empty. */
static bool ipor_dest_service_first(struct ipor_dest_table *table,
				    struct list_head *list)
{
	struct ipor_dest *dest;

	spin_lock_bh(&table->lock);
	dest = list_first_entry_or_null(list, struct ipor_dest, queued);
	if (dest)
		list_del_init(&dest->queued);
	spin_unlock_bh(&table->lock);
	if (!dest)
		return false;

	dest->list->ops->service(dest);
	return true;
}

/* In the worker, after all else in its run that may end a request */
void ipor_dest_table_service(struct ipor_dest_table *table)
{
	enum ipor_request_class class;
	LIST_HEAD(batch);

	/* Later events wait for the next run, or a flood would trap us. */
	spin_lock_bh(&table->lock);
	list_splice_init(&table->scheduled, &batch);
	spin_unlock_bh(&table->lock);

	while (ipor_dest_service_first(table, &batch))
		cond_resched();
	for (class = 0; class < IPOR_NR_REQUEST_CLASSES; class++)
		while (table->unanswered[class] < table->max_unanswered &&
		       ipor_dest_service_first(table, &table->waiting[class]))
			cond_resched();
}

/* How many members may @list have? Each may need an address handle. */
unsigned int ipor_dest_list_allowed(const struct ipor_dest_list *list)
{
	const struct ipor_ctx *ctx = list->table->ctx;
	unsigned int allowed;

	allowed = ipor_budget_allowance(ctx->port->budget, IPOR_RES_DESTS,
					ctx->limits.max_dests,
					ipor_dest_count(list));
	return min(allowed, IPOR_MAX_DESTS);
}

/*
 * Add @dest, which is zeroed, or free it. Returns the destination for @key,
 * which another CPU may have just added, or -ENOSPC if @list has @limit
 * members.
 */
struct ipor_dest *ipor_dest_add(struct ipor_dest_list *list,
				struct ipor_dest *dest,
				const struct ipor_addr *key, unsigned int limit)
{
	struct ipor_dest_table *table = list->table;
	struct ipor_dest *other = ERR_PTR(-ENOSPC);

	dest->key = *key;
	dest->list = list;
	dest->used_at = jiffies;
	timer_setup(&dest->timer, ipor_dest_timeout, 0);
	INIT_LIST_HEAD(&dest->queued);
	INIT_LIST_HEAD(&dest->holder);
	__skb_queue_head_init(&dest->held);

	spin_lock_bh(&table->lock);
	if (list->count < limit)
		other = rhashtable_lookup_get_insert_fast(&table->hash,
							  &dest->hash,
							  ipor_dest_params);
	if (!other) {
		list_add_tail(&dest->node, &list->head);
		WRITE_ONCE(list->count, list->count + 1);
		ipor_budget_charge(table->ctx->port->budget, IPOR_RES_DESTS, 1);
		dest->serial = ++list->last_serial;
	}
	spin_unlock_bh(&table->lock);

	if (!other)
		return dest;

	kfree(dest);
	return other;
}

/* In the worker. @dest takes the caller's reference to @ah. */
void ipor_dest_set_ah(struct ipor_dest *dest, struct ipor_ah *ah, u32 lid)
{
	WRITE_ONCE(dest->lid, lid);
	ipor_ah_put(rcu_replace_pointer(dest->ah, ah, true));
}

void ipor_dest_set_error(struct ipor_dest *dest, enum ipor_error error)
{
	if (!error)
		return;

	WRITE_ONCE(dest->error_at, jiffies);
	WRITE_ONCE(dest->error, error);
}

static void ipor_dest_free(struct rcu_head *head)
{
	struct ipor_dest *dest = container_of(head, struct ipor_dest, rcu);

	ipor_sent_free(&dest->sent);
	kfree(dest);
}

/* In the worker. Senders may go on using @dest until a grace period ends. */
void ipor_dest_remove(struct ipor_dest *dest)
{
	struct ipor_dest_list *list = dest->list;
	struct ipor_dest_table *table = list->table;

	spin_lock_bh(&table->lock);
	dest->unlinked = true;
	rhashtable_remove_fast(&table->hash, &dest->hash, ipor_dest_params);
	/* A sender that sees this can no longer find @dest. */
	smp_store_release(&table->removals, table->removals + 1);
	list_del(&dest->node);
	list_del_init(&dest->queued);
	WRITE_ONCE(list->count, list->count - 1);
	ipor_budget_charge(table->ctx->port->budget, IPOR_RES_DESTS, -1);
	spin_unlock_bh(&table->lock);

	timer_delete_sync(&dest->timer);
	list->ops->release(dest);
	ipor_dest_set_ah(dest, NULL, 0);
	ipor_dest_drop_held(dest);
	call_rcu(&dest->rcu, ipor_dest_free);
}

/*
 * In the worker: visit the present members, oldest first. @visit may sleep, and
 * may remove the member that it is given.
 */
void ipor_dest_list_for_each(struct ipor_dest_list *list,
			     void (*visit)(struct ipor_dest *dest))
{
	struct ipor_dest *dest, *next;
	unsigned int unseen;

	/* Others only append, so the members so far can be walked unlocked. */
	spin_lock_bh(&list->table->lock);
	dest = list_first_entry(&list->head, struct ipor_dest, node);
	unseen = list->count;
	spin_unlock_bh(&list->table->lock);

	for (; unseen; unseen--, dest = next) {
		next = unseen > 1 ? list_next_entry(dest, node) : NULL;
		visit(dest);
		cond_resched();
	}
}

/* In each run of a bound link's worker. @needs_room brings expiry forward. */
void ipor_dest_list_expire(struct ipor_dest_list *list, bool needs_room)
{
	struct ipor_worker *worker = &list->table->ctx->worker;
	unsigned long tick;

	list->needs_room |= needs_room;
	tick = list->needs_room ? IPOR_CROWDED_TICK : IPOR_EXPIRY_TICK;
	if (!ipor_worker_elapsed(worker, list->expired_at, tick))
		return;

	ipor_dest_list_for_each(list, list->ops->expire);
	list->needs_room = false;
	list->expired_at = jiffies;
	ipor_worker_run_by(worker, jiffies + IPOR_EXPIRY_TICK);
}

/*
 * Under RCU: describe the members after @cursor, until @visit fails. That is
 * called under a spinlock.
 */
void ipor_dest_list_walk(struct ipor_dest_list *list,
			 struct ipor_cursor *cursor, ipor_visit_fn *visit,
			 void *context)
{
	struct ipor_dest_info info;
	struct ipor_dest *dest;
	struct ipor_ah *ah;

	spin_lock_bh(&list->table->lock);
	/* Only if the cursor's destination has gone does a walk start again. */
	dest = ipor_dest_find(list->table, &cursor->addr);
	if (!dest || dest->serial != cursor->serial)
		dest = list_entry(&list->head, struct ipor_dest, node);
	list_for_each_entry_continue(dest, &list->head, node) {
		if (dest->serial <= cursor->serial)
			continue;

		info = (struct ipor_dest_info) {
			.addr = dest->key,
			.resolved = ipor_dest_is_resolved(dest),
			.lid = READ_ONCE(dest->lid),
			.error = READ_ONCE(dest->error),
			.error_age = (jiffies - READ_ONCE(dest->error_at)) / HZ,
		};
		ah = rcu_dereference(dest->ah);
		if (ah) {
			info.sl = ah->sl;
			info.rate = max(ib_rate_to_mbps(ah->rate), 0);
		}
		list->ops->describe(dest, &info);
		if (visit(&info, context))
			break;
		*cursor = (struct ipor_cursor) { dest->serial, dest->key };
	}
	spin_unlock_bh(&list->table->lock);
}

void ipor_dest_list_init(struct ipor_dest_list *list,
			 struct ipor_dest_table *table,
			 const struct ipor_dest_ops *ops)
{
	list->table = table;
	list->ops = ops;
	INIT_LIST_HEAD(&list->head);
}

int ipor_dest_table_init(struct ipor_dest_table *table,
			 const struct ipor_binding *binding)
{
	unsigned int i;
	int err;

	table->recent = kcalloc(binding->ctx->dev->num_tx_queues,
				sizeof(*table->recent), GFP_KERNEL);
	if (!table->recent)
		return -ENOMEM;

	table->ctx = binding->ctx;
	spin_lock_init(&table->lock);
	INIT_LIST_HEAD(&table->scheduled);
	for (i = 0; i < ARRAY_SIZE(table->waiting); i++)
		INIT_LIST_HEAD(&table->waiting[i]);
	INIT_LIST_HEAD(&table->holders);
	table->max_unanswered = binding->fabric->max_requests;
	err = rhashtable_init(&table->hash, &ipor_dest_params);
	if (err)
		kfree(table->recent);
	return err;
}

/* The table must be empty. */
void ipor_dest_table_exit(struct ipor_dest_table *table)
{
	rhashtable_destroy(&table->hash);
	kfree(table->recent);
}
