// SPDX-License-Identifier: GPL-2.0
/* Adds, lists and removes destinations. */

#include "dest/table.h"

#define IPOR_EXPIRY_TICK	(10 * HZ)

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

	if (other)
		kfree(dest);
	return other ?: dest;
}

/* In the worker. @dest takes the caller's reference to @ah. */
void ipor_dest_set_ah(struct ipor_dest *dest, struct ipor_ah *ah, u32 lid)
{
	WRITE_ONCE(dest->lid, lid);
	ipor_ah_put(rcu_replace_pointer(dest->ah, ah, true));
}

static void ipor_dest_remove(struct ipor_dest *dest)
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
	ipor_dest_cancel_request(dest);
	ipor_dest_set_ah(dest, NULL, 0);
	ipor_dest_drop_held(dest);
	kfree_rcu(dest, rcu);
}

/*
 * In the worker: remove the oldest members that are @unwanted, until only @keep
 * remain. @unwanted may sleep, and NULL stands for all.
 */
void ipor_dest_list_prune(struct ipor_dest_list *list, unsigned int keep,
			  bool (*unwanted)(const struct ipor_dest *dest))
{
	struct ipor_dest *dest, *next;
	unsigned int unseen, left;

	/* Others only append, so the members so far can be walked unlocked. */
	spin_lock_bh(&list->table->lock);
	dest = list_first_entry(&list->head, struct ipor_dest, node);
	left = list->count;
	spin_unlock_bh(&list->table->lock);

	for (unseen = left; unseen && left > keep; unseen--, dest = next) {
		next = unseen > 1 ? list_next_entry(dest, node) : NULL;
		if (!unwanted || unwanted(dest)) {
			ipor_dest_remove(dest);
			left--;
		}
		cond_resched();
	}
}

/* In the worker, on each run while the link is bound */
void ipor_dest_list_expire(struct ipor_dest_list *list)
{
	struct ipor_worker *worker = &list->table->ctx->worker;

	if (!ipor_worker_elapsed(worker, list->expired_at, IPOR_EXPIRY_TICK))
		return;

	ipor_dest_list_prune(list, 0, list->ops->expired);
	list->expired_at = jiffies;
	ipor_worker_run_by(worker, jiffies + IPOR_EXPIRY_TICK);
}

/**
 * ipor_dest_list_walk() - describe the peers or the groups, until the visitor
 *	fails
 * @list: which of the two
 * @cursor: where the walk has got to
 * @visit: called for each, under a spinlock
 * @context: for @visit
 *
 * Context: RCU.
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

/**
 * ipor_dest_table_init() - set an empty table up
 * @table: the link's destinations
 * @binding: the link's binding
 *
 * Return: 0, or a negative errno.
 */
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
	INIT_LIST_HEAD(&table->retrying);
	for (i = 0; i < ARRAY_SIZE(table->waiting); i++)
		INIT_LIST_HEAD(&table->waiting[i]);
	INIT_LIST_HEAD(&table->holders);
	ipor_pacer_init(&table->pacer, binding->fabric->max_requests);
	err = rhashtable_init(&table->hash, &ipor_dest_params);
	if (err)
		kfree(table->recent);
	return err;
}

/**
 * ipor_dest_table_exit() - free a table that is empty
 * @table: the link's destinations
 */
void ipor_dest_table_exit(struct ipor_dest_table *table)
{
	rhashtable_destroy(&table->hash);
	kfree(table->recent);
}
