// SPDX-License-Identifier: GPL-2.0
/*
 * Shares the answers to path queries among a port's peers. An answer stands in
 * for a new query only if it was asked for after the last sign that the path
 * may have changed.
 */

#include <linux/etherdevice.h>
#include <linux/rhashtable.h>
#include <net/ipv6.h>

#include "core/ctx.h"

#define IPOR_PATH_MAX_AGE	(60 * HZ)

static const struct rhashtable_params ipor_path_params = {
	.head_offset		= offsetof(struct ipor_path, hash),
	.key_offset		= offsetof(struct ipor_path, key),
	.key_len		= sizeof(struct ipor_path_key),
	.automatic_shrinking	= true,
};

/* Removing a path takes the table's lock, and freeing it a grace period. */
static struct ipor_path *ipor_path_find(struct ipor_path_table *table,
					const struct ipor_path_key *key)
{
	return rhashtable_lookup_fast(&table->hash, key, ipor_path_params);
}

static u64 *ipor_path_miss(struct ipor_path_table *table,
			   const struct ipor_path_key *key)
{
	u32 hash = ipv6_addr_hash(&key->dgid);

	return &table->missed_at[hash_32(hash, IPOR_PATH_MISS_BITS)];
}

/**
 * ipor_path_equal() - test whether two records send packets the same way
 * @a: one record
 * @b: another to the same GID
 *
 * Return: true if they do.
 */
bool ipor_path_equal(struct sa_path_rec *a, struct sa_path_rec *b)
{
	if (a->sl != b->sl || a->rate != b->rate || a->mtu != b->mtu ||
	    a->hop_limit != b->hop_limit ||
	    a->traffic_class != b->traffic_class ||
	    memcmp(&a->sgid, &b->sgid, sizeof(a->sgid)))
		return false;
	if (sa_path_is_roce(a))
		return ether_addr_equal_unaligned(a->roce.dmac, b->roce.dmac);
	return sa_path_get_dlid(a) == sa_path_get_dlid(b) &&
	       sa_path_get_slid(a) == sa_path_get_slid(b);
}

/**
 * ipor_path_lookup() - take the last answer that the port has got
 * @ctx: the link's context
 * @key: names the path
 *
 * Return: the path with a reference, or NULL.
 */
struct ipor_path *ipor_path_lookup(struct ipor_ctx *ctx,
				   const struct ipor_path_key *key)
{
	struct ipor_path_table *table = &ctx->port->paths;
	struct ipor_path *path;

	mutex_lock(&table->lock);
	path = ipor_path_find(table, key);
	if (path)
		path->users++;
	mutex_unlock(&table->lock);
	return path;
}

/**
 * ipor_path_is_fresh() - test whether a path makes a query needless
 * @ctx: the link's context
 * @path: the path
 * @since: when the caller last had reason to doubt its path, or 0
 *
 * Return: true if it does.
 */
bool ipor_path_is_fresh(struct ipor_ctx *ctx, const struct ipor_path *path,
			u64 since)
{
	u64 queried_at = READ_ONCE(path->queried_at);

	return queried_at > since &&
	       get_jiffies_64() - queried_at < IPOR_PATH_MAX_AGE &&
	       queried_at > READ_ONCE(path->suspected_at) &&
	       queried_at > READ_ONCE(ctx->port->paths.invalidated_at);
}

/**
 * ipor_path_is_last() - test whether the port would forget a remote port
 *	without the caller's reference
 * @ctx: the link's context
 * @path: the path
 *
 * Return: true if it would.
 */
bool ipor_path_is_last(struct ipor_ctx *ctx, const struct ipor_path *path)
{
	struct ipor_path_table *table = &ctx->port->paths;
	bool last;

	mutex_lock(&table->lock);
	last = path->users == 1 && ipor_path_find(table, &path->key) == path;
	mutex_unlock(&table->lock);
	return last;
}

static struct ipor_path *ipor_path_create(struct ipor_ctx *ctx,
					  const struct ipor_path_key *key,
					  struct sa_path_rec *record)
{
	struct rdma_ah_attr attr;
	struct ipor_path *path;
	struct ipor_ah *ah;

	if (ipor_verb(ctx, ib_init_ah_attr_from_path, ctx->ibdev,
		      ctx->port->num, record, &attr, key->sgid_attr))
		return ERR_PTR(-EPROTO);

	ah = ipor_ah_create(ctx, &attr);
	rdma_destroy_ah_attr(&attr);
	if (IS_ERR(ah))
		return ERR_CAST(ah);

	path = kzalloc(sizeof(*path), GFP_KERNEL);
	if (!path) {
		ipor_ah_put(ah);
		return ERR_PTR(-ENOMEM);
	}
	memcpy(&path->key, key, sizeof(*key));
	path->record = *record;
	path->ah = ah;
	return path;
}

/* A path that stays out of the table still works, but is not shared. */
static void ipor_path_publish(struct ipor_path_table *table,
			      struct ipor_path *old, struct ipor_path *new)
{
	u64 missed_at = READ_ONCE(*ipor_path_miss(table, &new->key));

	lockdep_assert_held(&table->lock);
	if (!old) {
		/* ipor_path_suspect() may have come during the query. */
		if (missed_at > new->queried_at)
			new->suspected_at = missed_at;
		rhashtable_insert_fast(&table->hash, &new->hash,
				       ipor_path_params);
	} else if (new->queried_at >= old->queried_at) {
		new->suspected_at = READ_ONCE(old->suspected_at);
		rhashtable_replace_fast(&table->hash, &old->hash, &new->hash,
					ipor_path_params);
	}
}

/**
 * ipor_path_add() - turn the answer to a query into a path
 * @ctx: the link's context
 * @key: names the path
 * @record: the answer
 * @queried_at: when the query began
 *
 * Return: the path with a reference, -EPROTO if the record is unusable, or
 * another ERR_PTR() if this host lacks the resources.
 */
struct ipor_path *ipor_path_add(struct ipor_ctx *ctx,
				const struct ipor_path_key *key,
				struct sa_path_rec *record, u64 queried_at)
{
	struct ipor_path_table *table = &ctx->port->paths;
	struct ipor_path *old, *path;

	mutex_lock(&table->lock);
	old = ipor_path_find(table, key);
	if (old && ipor_path_equal(&old->record, record) &&
	    old->record.packet_life_time == record->packet_life_time &&
	    old->record.flow_label == record->flow_label)
		path = old;
	else
		path = ipor_path_create(ctx, key, record);
	if (!IS_ERR(path)) {
		path->users++;
		WRITE_ONCE(path->queried_at, max(path->queried_at, queried_at));
		if (path != old)
			ipor_path_publish(table, old, path);
	}
	mutex_unlock(&table->lock);
	return path;
}

/**
 * ipor_path_put() - drop a reference
 * @ctx: the link's context
 * @path: the path, or NULL
 */
void ipor_path_put(struct ipor_ctx *ctx, struct ipor_path *path)
{
	struct ipor_path_table *table = &ctx->port->paths;

	if (!path)
		return;

	mutex_lock(&table->lock);
	if (!--path->users) {
		/* This finds nothing if a newer path has replaced it. */
		rhashtable_remove_fast(&table->hash, &path->hash,
				       ipor_path_params);
		ipor_ah_put(path->ah);
		kfree_rcu(path, rcu);
	}
	mutex_unlock(&table->lock);
}

/**
 * ipor_path_suspect() - stop sharing a path that may be wrong
 * @ctx: the link's context
 * @key: names the path
 * @lid: the LID that the remote port has just sent from, or 0 if unknown
 *
 * Context: Any.
 */
void ipor_path_suspect(struct ipor_ctx *ctx, const struct ipor_path_key *key,
		       u32 lid)
{
	struct ipor_path_table *table = &ctx->port->paths;
	struct ipor_path *path;

	rcu_read_lock();
	path = ipor_path_find(table, key);
	if (!path)
		WRITE_ONCE(*ipor_path_miss(table, key), get_jiffies_64());
	else if (!lid || lid != ipor_path_lid(path))
		WRITE_ONCE(path->suspected_at, get_jiffies_64());
	rcu_read_unlock();
}

void ipor_path_table_invalidate(struct ipor_path_table *table)
{
	WRITE_ONCE(table->invalidated_at, get_jiffies_64());
}

int ipor_path_table_init(struct ipor_path_table *table)
{
	mutex_init(&table->lock);
	return rhashtable_init(&table->hash, &ipor_path_params);
}

void ipor_path_table_exit(struct ipor_path_table *table)
{
	rhashtable_destroy(&table->hash);
	mutex_destroy(&table->lock);
}
