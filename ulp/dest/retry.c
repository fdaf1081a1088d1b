// SPDX-License-Identifier: GPL-2.0
/* Decides when a destination is serviced, and when it may ask again. */

#include "dest/table.h"

#define IPOR_BACKOFF_REFUSED	(8 * HZ)
#define IPOR_BACKOFF_SILENT	(2 * HZ)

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

/* Put @dest on @list, unless it is to be serviced anyway. */
static void ipor_dest_defer(struct ipor_dest *dest, struct list_head *list,
			    bool first)
{
	spin_lock_bh(&dest->list->table->lock);
	if (list_empty(&dest->queued))
		list_add(&dest->queued, first ? list : list->prev);
	spin_unlock_bh(&dest->list->table->lock);
}

void ipor_dest_timeout(struct timer_list *timer)
{
	ipor_dest_schedule(container_of(timer, struct ipor_dest, timer));
}

static void ipor_dest_await_backoff(struct ipor_dest *dest)
{
	ipor_dest_defer(dest, &dest->list->table->retrying, false);
	mod_timer(&dest->timer, dest->backoff.until);
}

/* Is the backoff over? If not, @dest is serviced again when it is. */
bool ipor_dest_may_retry(struct ipor_dest *dest)
{
	if (ipor_backoff_is_over(&dest->backoff))
		return true;

	ipor_dest_await_backoff(dest);
	return false;
}

/* May @dest send a request now? If not, it is serviced again when it may. */
bool ipor_dest_begin_request(struct ipor_dest *dest,
			     enum ipor_request_class class)
{
	struct ipor_dest_table *table = dest->list->table;

	if (!ipor_dest_may_retry(dest))
		return false;
	if (ipor_pacer_take(&table->pacer, &dest->credit, &dest->key, &class))
		return true;

	/* The newest go first, and do not wait out a burst of others. */
	ipor_dest_defer(dest, &table->waiting[class],
			class != IPOR_REQUEST_RETRY);
	return false;
}

void ipor_dest_cancel_request(struct ipor_dest *dest)
{
	ipor_pacer_give(&dest->list->table->pacer, &dest->credit);
}

void ipor_dest_succeed(struct ipor_dest *dest)
{
	ipor_dest_cancel_request(dest);
	ipor_backoff_reset(&dest->backoff);
}

void ipor_dest_set_error(struct ipor_dest *dest, enum ipor_error error)
{
	if (!error)
		return;

	WRITE_ONCE(dest->error_at, jiffies);
	WRITE_ONCE(dest->error, error);
}

/* What users are told of the errno in a fabric's answer */
enum ipor_error ipor_fabric_error(int err)
{
	switch (err) {
	case -ENETRESET:
		/* A new SM only asks its members to join again. */
		return IPOR_ERROR_NONE;
	case -EINVAL:
		return IPOR_ERROR_REFUSED;
	case -ENOMEM:
		return IPOR_ERROR_NO_RESOURCES;
	default:
		return IPOR_ERROR_NO_ANSWER;
	}
}

/* Retry after a backoff. Any older answer stays in use meanwhile. */
void ipor_dest_fail(struct ipor_dest *dest, enum ipor_error error)
{
	unsigned long limit = IPOR_BACKOFF_SILENT;

	if (error == IPOR_ERROR_REFUSED || error == IPOR_ERROR_MTU_TOO_LARGE)
		limit = IPOR_BACKOFF_REFUSED;

	ipor_dest_cancel_request(dest);
	ipor_dest_set_error(dest, error);
	ipor_backoff_extend(&dest->backoff, limit);
	ipor_dest_await_backoff(dest);
	if (!ipor_dest_is_resolved(dest))
		ipor_dest_drop_held(dest);
}

static struct ipor_dest *ipor_dest_dequeue(struct ipor_dest_table *table,
					   struct list_head *list)
{
	struct ipor_dest *dest;

	cond_resched();
	spin_lock_bh(&table->lock);
	dest = list_first_entry_or_null(list, struct ipor_dest, queued);
	if (dest)
		list_del_init(&dest->queued);
	spin_unlock_bh(&table->lock);
	return dest;
}

/**
 * ipor_dest_table_service() - service the destinations that are due
 * @table: the link's destinations
 *
 * Context: The worker, as its last use of destinations in a run.
 */
void ipor_dest_table_service(struct ipor_dest_table *table)
{
	enum ipor_request_class class;
	struct ipor_dest *dest;
	LIST_HEAD(batch);

	/* Later events wait for the next run, or a flood would trap us. */
	spin_lock_bh(&table->lock);
	list_splice_init(&table->scheduled, &batch);
	spin_unlock_bh(&table->lock);

	while ((dest = ipor_dest_dequeue(table, &batch)))
		dest->list->ops->service(dest);
	for (class = 0; class < IPOR_NR_REQUEST_CLASSES; class++) {
		struct list_head *waiting = &table->waiting[class];

		while (ipor_pacer_has_room(&table->pacer, class) &&
		       (dest = ipor_dest_dequeue(table, waiting)))
			dest->list->ops->service(dest);
	}
}

/**
 * ipor_dest_table_retry_soon() - shorten all backoffs, since the subnet has
 *	changed
 * @table: the link's destinations
 *
 * Context: The worker.
 */
void ipor_dest_table_retry_soon(struct ipor_dest_table *table)
{
	struct ipor_dest *dest;
	LIST_HEAD(batch);

	spin_lock_bh(&table->lock);
	list_splice_init(&table->retrying, &batch);
	spin_unlock_bh(&table->lock);

	while ((dest = ipor_dest_dequeue(table, &batch))) {
		ipor_backoff_reset(&dest->backoff);
		ipor_backoff_extend(&dest->backoff, IPOR_BACKOFF_SILENT);
		ipor_dest_await_backoff(dest);
	}
}
