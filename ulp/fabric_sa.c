// SPDX-License-Identifier: GPL-2.0
/* InfiniBand and Omni-Path: the subnet's SA, through the kernel's client. */

#include "compat.h"
#include "fabric.h"
#include "ulp.h"

#define IPOR_PATH_TIMEOUT_MS	1000

static struct ib_sa_client ipor_sa_client;

static int ipor_sa_joined(int status, struct ib_sa_multicast *multicast)
{
	ipor_join_done(multicast->context, status, 0, &multicast->rec);
	/* Anything else would free the membership under its owner. */
	return 0;
}

static int ipor_sa_join(struct ipor_join *join)
{
	struct ipor_link *link = join->link;

	join->priv = ib_sa_join_multicast(&ipor_sa_client, link->ibdev, link->port,
					  &join->request, join->mask, GFP_KERNEL,
					  ipor_sa_joined, join);
	return PTR_ERR_OR_ZERO(join->priv);
}

static void ipor_sa_leave(struct ipor_join *join)
{
	ib_sa_free_multicast(join->priv);
}

static void ipor_sa_resolved(int status, struct sa_path_rec *path,
			     compat_path_count count, void *context)
{
	struct ipor_query *query = context;

	if (!status)
		query->path = *path;
	ipor_query_done(query, status);
	complete(query->priv);
}

static int ipor_sa_resolve(struct ipor_query *query)
{
	struct ipor_link *link = query->link;
	struct ib_sa_query *unused;
	struct completion *done;
	int id;

	done = kmalloc(sizeof(*done), GFP_KERNEL);
	if (!done)
		return -ENOMEM;

	init_completion(done);
	query->priv = done;
	id = ib_sa_path_rec_get(&ipor_sa_client, link->ibdev, link->port,
				&query->path, query->mask, IPOR_PATH_TIMEOUT_MS,
				GFP_KERNEL, ipor_sa_resolved, query, &unused);
	if (id < 0)
		kfree(done);
	return min(id, 0);
}

/*
 * ib_sa_cancel_query() uses freed memory if the answer arrives meanwhile, so
 * let an unwanted query time out. All of a link's do that side by side.
 */
static void ipor_sa_release(struct ipor_query *query)
{
	wait_for_completion(query->priv);
	kfree(query->priv);
}

const struct ipor_fabric ipor_fabric_sa = {
	.turns		= 8,
	.join		= ipor_sa_join,
	.leave		= ipor_sa_leave,
	.resolve	= ipor_sa_resolve,
	.release	= ipor_sa_release,
};

void ipor_fabric_sa_init(void)
{
	ib_sa_register_client(&ipor_sa_client);
}

void ipor_fabric_sa_exit(void)
{
	ib_sa_unregister_client(&ipor_sa_client);
}
