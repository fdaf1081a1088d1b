// SPDX-License-Identifier: GPL-2.0
/* InfiniBand and Omni-Path: the subnet's SA, through the kernel's client. */

#include "fabric/refusal.h"

#define IPOR_PATH_TIMEOUT_MS	1000

struct ipor_ib_join {
	struct ib_sa_multicast	*multicast;
	struct ipor_inquiry	inquiry[];	/* for a broadcast group */
};

static struct ib_sa_client ipor_ib_sa_client;

static int ipor_ib_sa_joined(int status, struct ib_sa_multicast *multicast)
{
	struct ipor_join *join = multicast->context;
	struct ipor_ib_join *own = join->priv;

	if (status == -EINVAL && join->broadcast)
		ipor_inquiry_start(own->inquiry);
	else
		join->done(join, status, 0, &multicast->rec);
	/* ib_sa would free the membership if this returned an error. */
	return 0;
}

static int ipor_ib_sa_join(struct ipor_join *join)
{
	const struct ipor_port *port = join->binding->ctx->port;
	struct ipor_ib_join *own;
	int err;

	own = kzalloc(struct_size(own, inquiry, join->broadcast), GFP_KERNEL);
	if (!own)
		return -ENOMEM;

	join->priv = own;
	if (join->broadcast)
		ipor_inquiry_init(own->inquiry, join);
	own->multicast = ib_sa_join_multicast(&ipor_ib_sa_client, port->ibdev,
					      port->num, &join->request,
					      join->mask, GFP_KERNEL,
					      ipor_ib_sa_joined, join);
	err = PTR_ERR_OR_ZERO(own->multicast);
	if (err)
		kfree(own);
	return err;
}

static void ipor_ib_sa_leave(struct ipor_join *join)
{
	struct ipor_ib_join *own = join->priv;

	ib_sa_free_multicast(own->multicast);
	if (join->broadcast)
		ipor_inquiry_end(own->inquiry);
	kfree(own);
}

static void ipor_ib_sa_resolved(int status, struct sa_path_rec *path,
				COMPAT_PATH_TAIL(void *context))
{
	struct ipor_query *query = context;

	if (!status)
		query->path = *path;
	query->done(query, status);
	complete(query->priv);
}

static int ipor_ib_sa_resolve(struct ipor_query *query)
{
	const struct ipor_port *port = query->binding->ctx->port;
	struct ib_sa_query *unused;
	struct completion *done;
	int id;

	done = kmalloc(sizeof(*done), GFP_KERNEL);
	if (!done)
		return -ENOMEM;

	init_completion(done);
	query->priv = done;
	id = ib_sa_path_rec_get(&ipor_ib_sa_client, port->ibdev, port->num,
				&query->path, query->mask, IPOR_PATH_TIMEOUT_MS,
				GFP_KERNEL, ipor_ib_sa_resolved, query,
				&unused);
	if (id < 0)
		kfree(done);
	return min(id, 0);
}

/*
 * ib_sa_cancel_query() uses freed memory if the answer arrives meanwhile, so
 * an unwanted query is left to time out. A link's queries do that in parallel.
 */
static void ipor_ib_sa_release(struct ipor_query *query)
{
	wait_for_completion(query->priv);
	kfree(query->priv);
}

const struct ipor_fabric ipor_fabric_ib_sa = {
	.max_requests	= 8,
	.join		= ipor_ib_sa_join,
	.leave		= ipor_ib_sa_leave,
	.resolve	= ipor_ib_sa_resolve,
	.release	= ipor_ib_sa_release,
};

/**
 * ipor_ib_sa_register() - become a client of ib_sa, before any link exists
 */
void ipor_ib_sa_register(void)
{
	ib_sa_register_client(&ipor_ib_sa_client);
}

/**
 * ipor_ib_sa_unregister() - undo ipor_ib_sa_register()
 */
void ipor_ib_sa_unregister(void)
{
	ib_sa_unregister_client(&ipor_ib_sa_client);
}
