// SPDX-License-Identifier: GPL-2.0
/* Requests by ib_mad: ib_sa serves no RoCE port, and hides a MAD's status. */

#include <linux/random.h>
#include <linux/sched/mm.h>
#include <rdma/ib_cache.h>

#include "fabric/mad.h"
#include "fabric/sa_record.h"

#define IPOR_MAD_TIMEOUT_MS	1000
#define IPOR_MAD_RETRIES	2

static struct ib_ah *ipor_mad_create_ah(struct ipor_mad_channel *channel)
{
	/* The verb writes to its argument. */
	struct rdma_ah_attr attr = channel->address;

	return ipor_verb_ptr(channel->binding->ctx, rdma_create_ah,
			     channel->agent->ibagent->qp->pd, &attr,
			     RDMA_CREATE_AH_SLEEPABLE);
}

static void ipor_mad_set_route(struct ipor_mad_channel *channel,
			       const struct rdma_dev_addr *route)
{
	const struct ipor_binding *binding = channel->binding;
	const struct ib_gid_attr *sgid_attr = binding->port_info.gid_attr;
	struct rdma_ah_attr *attr = &channel->address;

	attr->type = RDMA_AH_ATTR_TYPE_ROCE;
	rdma_ah_set_port_num(attr, binding->ctx->port->num);
	rdma_ah_set_grh(attr, NULL, 0, sgid_attr->index, route->hoplimit, 0);
	rdma_ah_set_dgid_raw(attr, (void *)&binding->config->sa);
	attr->grh.sgid_attr = sgid_attr;
	memcpy(attr->roce.dmac, route->dst_dev_addr, ETH_ALEN);
}

static int ipor_mad_set_sm(struct ipor_mad_channel *channel)
{
	struct ipor_port *port = channel->binding->ctx->port;
	struct rdma_ah_attr *attr = &channel->address;
	struct ib_port_attr port_attr;

	if (ipor_port_query(port, &port_attr) ||
	    ib_find_cached_pkey(port->ibdev, port->num, IB_DEFAULT_PKEY_FULL,
				&channel->pkey_index))
		return -ENETDOWN;

	attr->type = rdma_ah_find_type(port->ibdev, port->num);
	rdma_ah_set_port_num(attr, port->num);
	rdma_ah_set_dlid(attr, port_attr.sm_lid);
	rdma_ah_set_sl(attr, port_attr.sm_sl);
	/* A virtual function shares its LID, and so needs a global header. */
	if (rdma_is_grh_required(port->ibdev, port->num)) {
		rdma_ah_set_ah_flags(attr, IB_AH_GRH);
		rdma_ah_set_subnet_prefix(attr,
					  cpu_to_be64(port_attr.subnet_prefix));
		rdma_ah_set_interface_id(attr,
					 cpu_to_be64(IB_SA_WELL_KNOWN_GUID));
	}
	return 0;
}

static void ipor_mad_fill(struct ipor_mad_agent *agent, struct ib_sa_mad *mad,
			  const struct ipor_mad_message *message)
{
	u32 tid = atomic_inc_return(&agent->tid);

	mad->mad_hdr.base_version = IB_MGMT_BASE_VERSION;
	mad->mad_hdr.mgmt_class = IB_MGMT_CLASS_SUBN_ADM;
	mad->mad_hdr.class_version = IB_SA_CLASS_VERSION;
	mad->mad_hdr.method = message->method;
	mad->mad_hdr.tid = cpu_to_be64((u64)agent->ibagent->hi_tid << 32 | tid);
	mad->mad_hdr.attr_id = cpu_to_be16(message->attribute);
	mad->sa_hdr.comp_mask = message->mask;
	memcpy(mad->data, message->record, sizeof(message->record));
}

/*
 * A packet that the underlay refuses puts rxe's QP1 in error, for all its
 * users.
 */
static bool ipor_mad_can_send(const struct ipor_binding *binding)
{
	struct net_device *underlay = binding->config->underlay;

	if (!underlay)
		return true;
	return netif_running(underlay) && netif_carrier_ok(underlay) &&
	       ipor_has_ipv6_address(underlay,
				     ipor_gid_addr(&binding->port_info.gid));
}

/*
 * Without a @request, no reply is awaited. A verb's errno is only recorded,
 * since a caller would take -EINVAL to mean that the SA refused.
 */
static int ipor_mad_post(struct ipor_mad_channel *channel,
			 const struct ipor_mad_message *message,
			 struct ipor_mad_request *request)
{
	const struct ipor_binding *binding = channel->binding;
	struct ib_mad_send_buf *buf;
	int err;

	lockdep_assert_held(&channel->lock);
	if (!ipor_mad_can_send(binding))
		return -ENETDOWN;

	buf = ipor_verb_ptr(binding->ctx, ib_create_send_mad,
			    channel->agent->ibagent, 1, channel->pkey_index, 0,
			    IB_MGMT_SA_HDR, IB_MGMT_SA_DATA, GFP_KERNEL,
			    IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		return -ENOMEM;

	buf->ah = ipor_mad_create_ah(channel);
	if (IS_ERR(buf->ah)) {
		err = -ENOMEM;
		goto free_mad;
	}

	ipor_mad_fill(channel->agent, buf->mad, message);
	buf->context[0] = request;
	if (request) {
		buf->timeout_ms = IPOR_MAD_TIMEOUT_MS;
		buf->retries = IPOR_MAD_RETRIES;
	}
	if (ipor_verb(binding->ctx, ib_post_send_mad, buf, NULL)) {
		err = -EIO;
		goto destroy_ah;
	}
	if (request) {
		request->posted = buf;
		request->awaited = true;
		init_completion(&request->idle);
	}
	return 0;

destroy_ah:
	rdma_destroy_ah(buf->ah, RDMA_DESTROY_AH_SLEEPABLE);
free_mad:
	ib_free_send_mad(buf);
	return err;
}

/* ib_mad matched the transaction ID and class, but not the sender. */
static int ipor_mad_check(const struct ipor_mad_request *request,
			  const struct ib_mad_recv_wc *received)
{
	const struct ipor_binding *binding = request->channel->binding;
	const struct in6_addr *sa = &binding->config->sa;

	if (received->wc->byte_len <
		    sizeof(struct ib_grh) + sizeof(struct ib_sa_mad) ||
	    (ipor_is_roce(binding) &&
	     memcmp(&received->recv_buf.grh->sgid, sa, sizeof(*sa))))
		return -EPROTO;
	return ipor_sa_check_reply((struct ib_sa_mad *)received->recv_buf.mad,
				   request->message.attribute);
}

static void ipor_mad_received(struct ib_mad_agent *agent,
			      struct ib_mad_send_buf *buf,
			      struct ib_mad_recv_wc *received)
{
	struct ipor_mad_request *request = buf ? buf->context[0] : NULL;

	if (request) {
		int err = ipor_mad_check(request, received);

		request->done(request, err,
			      (struct ib_sa_mad *)received->recv_buf.mad);
		buf->context[1] = request;
	}
	ib_free_recv_mad(received);
}

/* ib_mad calls this last for each send, after any reply. */
static void ipor_mad_finished(struct ib_mad_agent *agent,
			      struct ib_mad_send_wc *wc)
{
	struct ib_mad_send_buf *buf = wc->send_buf;
	struct ipor_mad_request *request = buf->context[0];
	bool had_reply = buf->context[1];

	if (request) {
		if (!had_reply)
			request->done(request, -ETIMEDOUT, NULL);
		mutex_lock(&request->channel->lock);
		request->posted = NULL;
		mutex_unlock(&request->channel->lock);
		/* The request and its channel may be freed after this. */
		complete(&request->idle);
	}
	rdma_destroy_ah(buf->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(buf);
}

static void ipor_mad_routed(int err, struct sockaddr *source,
			    struct rdma_dev_addr *route, void *context)
{
	struct ipor_mad_request *request = context;
	struct ipor_mad_channel *channel = request->channel;
	unsigned int noio;

	if (err) {
		request->done(request, -EHOSTUNREACH, NULL);
		return;
	}

	/* Reclaim may be waiting for the worker, which takes this lock. */
	noio = memalloc_noio_save();
	mutex_lock(&channel->lock);
	ipor_mad_set_route(channel, route);
	err = ipor_mad_post(channel, &request->message, request);
	mutex_unlock(&channel->lock);
	memalloc_noio_restore(noio);
	if (err)
		request->done(request, err, NULL);
}

/* Each request finds the next hop afresh, so the SA's address may move. */
int ipor_mad_send(struct ipor_mad_request *request)
{
	const struct ipor_binding *binding = request->channel->binding;

	/* The callbacks of an earlier round may not have returned yet. */
	ipor_mad_cancel(request);
	if (ipor_roce_route(binding, &binding->config->sa, &request->route,
			    ipor_mad_routed, request))
		return -EHOSTUNREACH;
	return 0;
}

/* On InfiniBand or Omni-Path, for a request that has not been sent before */
int ipor_mad_send_to_sm(struct ipor_mad_request *request)
{
	struct ipor_mad_channel *channel = request->channel;
	int err = ipor_mad_set_sm(channel);

	mutex_lock(&channel->lock);
	err = err ?: ipor_mad_post(channel, &request->message, request);
	mutex_unlock(&channel->lock);
	return err;
}

/* @request may still be answered during this call, but not after it. */
void ipor_mad_cancel(struct ipor_mad_request *request)
{
	struct ipor_mad_channel *channel = request->channel;

	rdma_addr_cancel(&request->route);
	mutex_lock(&channel->lock);
	if (request->posted)
		ib_cancel_mad(request->posted);
	mutex_unlock(&channel->lock);
	if (request->awaited)
		wait_for_completion(&request->idle);
	request->awaited = false;
}

/* Send once, by the last known next hop, and wait for nothing. */
void ipor_mad_send_once(struct ipor_mad_channel *channel,
			const struct ipor_mad_message *message)
{
	mutex_lock(&channel->lock);
	if (rdma_ah_get_port_num(&channel->address))
		ipor_mad_post(channel, message, NULL);
	mutex_unlock(&channel->lock);
}

void ipor_mad_channel_init(struct ipor_mad_channel *channel,
			   const struct ipor_binding *binding,
			   struct ipor_mad_agent *agent)
{
	channel->binding = binding;
	channel->agent = agent;
	mutex_init(&channel->lock);
}

int ipor_mad_agent_register(struct ipor_mad_agent *agent, struct ipor_ctx *ctx)
{
	atomic_set(&agent->tid, get_random_u32());
	agent->ibagent = ipor_verb_ptr(ctx, ib_register_mad_agent, ctx->ibdev,
				       ctx->port->num, IB_QPT_GSI, NULL, 0,
				       ipor_mad_finished, ipor_mad_received,
				       NULL, 0);
	return PTR_ERR_OR_ZERO(agent->ibagent);
}

/* Waits until what ipor_mad_send_once() posted has left. */
void ipor_mad_agent_unregister(struct ipor_mad_agent *agent)
{
	ib_unregister_mad_agent(agent->ibagent);
}
