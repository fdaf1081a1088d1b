// SPDX-License-Identifier: GPL-2.0
/* InfiniBand and Omni-Path: the subnet's SA, through the kernel's client. */

#include "fabric/mad.h"
#include "fabric/sa_record.h"

#define IPOR_PATH_TIMEOUT_MS	1000
#define IPOR_SA_NO_RECORDS	0x0300

/*
 * ib_sa says "refused" for any status, even the "unsupported" of a port whose
 * SM has died. A link must keep its carrier through that, but not if its
 * broadcast group is gone. So it then asks for the group's record itself, which
 * also tells users why they were refused.
 */
struct ipor_inquiry {
	struct ipor_join	*join;
	struct work_struct	work;
	bool			registered;	/* @agent */
	struct ipor_mad_agent	agent;
	struct ipor_mad_channel	channel;
	struct ipor_mad_request	request;
};

/* A join's priv */
struct ipor_ib_join {
	struct ib_sa_multicast	*multicast;
	struct ipor_inquiry	inquiry[];	/* for a broadcast group */
};

static struct ib_sa_client ipor_ib_sa_client;

static enum ipor_join_refusal
ipor_inquiry_judge(const struct ipor_binding *binding,
		   const struct ipor_mcmember *group)
{
	const struct ipor_port_info *info = &binding->port_info;
	const struct ipor_port *port = binding->ctx->port;
	int rate = ib_rate_to_mbps(group->rate & IPOR_MCMEMBER_VALUE);

	if (ipor_limits_record_mtu(port->ibdev, port->num,
				   group->mtu & IPOR_MCMEMBER_VALUE,
				   info->mtu) < 0)
		return IPOR_JOIN_REFUSAL_MTU;
	/* A port's speed is nominal, and a rate includes the line code. */
	if (info->speed && rate > (int)(info->speed + info->speed / 10))
		return IPOR_JOIN_REFUSAL_RATE;
	return IPOR_JOIN_REFUSAL_UNKNOWN;
}

static void ipor_inquiry_answered(struct ipor_mad_request *request, int err,
				  const struct ib_sa_mad *reply)
{
	struct ipor_inquiry *inquiry =
		container_of(request, typeof(*inquiry), request);
	struct ipor_join *join = inquiry->join;

	if (!err)
		join->cause = ipor_inquiry_judge(join->binding,
						 (const void *)reply->data);
	else if (err == -EINVAL &&
		 reply->mad_hdr.status == cpu_to_be16(IPOR_SA_NO_RECORDS))
		join->cause = IPOR_JOIN_REFUSAL_NO_GROUP;
	join->done(join, err == -ECONNREFUSED ? err : -EINVAL, 0, NULL);
}

/* A work item, since ib_sa's callback must not wait for the port's firmware */
static void ipor_inquiry_send(struct work_struct *work)
{
	struct ipor_inquiry *inquiry =
		container_of(work, typeof(*inquiry), work);
	struct ipor_mad_message *message = &inquiry->request.message;
	struct ipor_join *join = inquiry->join;

	ipor_mad_channel_init(&inquiry->channel, join->binding,
			      &inquiry->agent);
	inquiry->request.channel = &inquiry->channel;
	inquiry->request.done = ipor_inquiry_answered;
	message->method = IB_MGMT_METHOD_GET;
	message->attribute = IB_SA_ATTR_MC_MEMBER_REC;
	message->mask = IB_SA_MCMEMBER_REC_MGID;
	ipor_sa_write_member(&join->request, (void *)message->record);

	inquiry->registered =
		!ipor_mad_agent_register(&inquiry->agent, join->binding->ctx);
	if (!inquiry->registered || ipor_mad_send_to_sm(&inquiry->request))
		join->done(join, -EINVAL, 0, NULL);
}

static int ipor_ib_sa_joined(int status, struct ib_sa_multicast *multicast)
{
	struct ipor_join *join = multicast->context;
	struct ipor_ib_join *own = join->priv;

	/* An error is a join's last answer, so there is one inquiry at most. */
	if (status == -EINVAL && join->broadcast)
		queue_work(system_dfl_wq, &own->inquiry->work);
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
	if (join->broadcast) {
		own->inquiry->join = join;
		INIT_WORK(&own->inquiry->work, ipor_inquiry_send);
	}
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
	if (join->broadcast) {
		cancel_work_sync(&own->inquiry->work);
		if (own->inquiry->registered) {
			ipor_mad_cancel(&own->inquiry->request);
			ipor_mad_agent_unregister(&own->inquiry->agent);
		}
	}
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

void ipor_ib_sa_register(void)
{
	ib_sa_register_client(&ipor_ib_sa_client);
}

void ipor_ib_sa_unregister(void)
{
	ib_sa_unregister_client(&ipor_ib_sa_client);
}
