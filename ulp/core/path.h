/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A port's paths, by remote GID. Peers on one remote port share a path and its
 * address handle, whichever link they belong to.
 */
#ifndef _IPOR_CORE_PATH_H
#define _IPOR_CORE_PATH_H

#include <linux/rhashtable-types.h>
#include <rdma/ib_sa.h>

#include "core/ah.h"

#define IPOR_PATH_MISS_BITS	6

/* All that a path query's answer depends on. It is hashed, so zero it first. */
struct ipor_path_key {
	struct in6_addr			sgid;
	struct in6_addr			dgid;
	struct in6_addr			sa;
	const struct ipor_fabric	*fabric;
	const struct ib_gid_attr	*sgid_attr;
	u16				pkey;
	u8				traffic_class;
	u8				mtu;
};

/* Times are by get_jiffies_64(). */
struct ipor_path {
	/* Constant. A changed answer makes a new path. */
	struct ipor_path_key	key;
	struct sa_path_rec	record;
	struct ipor_ah		*ah;

	u64			suspected_at;

	/* Under the table's lock */
	struct rhash_head	hash;
	unsigned int		users;
	u64			queried_at;

	struct rcu_head		rcu;
};

struct ipor_path_table {
	struct rhashtable	hash;	/* the newest path for each key */
	struct mutex		lock;	/* guards changes to @hash */
	u64			invalidated_at;
	/* When a path was suspected that @hash lacked, by a hash of its GID */
	u64			missed_at[1 << IPOR_PATH_MISS_BITS];
};

int ipor_path_table_init(struct ipor_path_table *table);
void ipor_path_table_exit(struct ipor_path_table *table);
void ipor_path_table_invalidate(struct ipor_path_table *table);

struct ipor_path *ipor_path_lookup(struct ipor_ctx *ctx,
				   const struct ipor_path_key *key);
bool ipor_path_is_fresh(struct ipor_ctx *ctx, const struct ipor_path *path,
			u64 since);
bool ipor_path_is_last(struct ipor_ctx *ctx, const struct ipor_path *path);
struct ipor_path *ipor_path_add(struct ipor_ctx *ctx,
				const struct ipor_path_key *key,
				struct sa_path_rec *record, u64 queried_at);
void ipor_path_put(struct ipor_ctx *ctx, struct ipor_path *path);
void ipor_path_suspect(struct ipor_ctx *ctx, const struct ipor_path_key *key,
		       u32 lid);
bool ipor_path_equal(struct sa_path_rec *a, struct sa_path_rec *b);

static inline u32 ipor_path_lid(struct ipor_path *path)
{
	return be32_to_cpu(sa_path_get_dlid(&path->record));
}

#endif /* _IPOR_CORE_PATH_H */
