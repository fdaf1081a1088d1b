// SPDX-License-Identifier: GPL-2.0
/* The kernel's ib_sa serves no RoCE port, so these requests go through ib_mad. */

#include <linux/etherdevice.h>
#include <linux/random.h>

#include "mad.h"
#include "roce.h"
#include "sa_record.h"
#include "ulp.h"

#define IPOR_MAD_TIMEOUT_MS	1000
#define IPOR_MAD_RETRIES	2

static struct ib_ah *ipor_mad_create_ah(struct ipor_mad_channel *channel)
{
	struct ipor_link *link = channel->link;
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_ROCE };

	rdma_ah_set_port_num(&attr, link->port);
	rdma_ah_set_grh(&attr, NULL, 0, link->view.gid_attr->index,
			channel->hop_limit, 0);
	rdma_ah_set_dgid_raw(&attr, &link->config.sa);
	attr.grh.sgid_attr = link->view.gid_attr;
	memcpy(attr.roce.dmac, channel->next_hop, ETH_ALEN);
	return rdma_create_ah(channel->agent->qp->pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
}

static void ipor_mad_fill(struct ipor_mad_channel *channel, struct ib_sa_mad *mad,
			  const struct ipor_mad_question *question)
{
	u32 tid = atomic_inc_return(&channel->tid);

	mad->mad_hdr.base_version = IB_MGMT_BASE_VERSION;
	mad->mad_hdr.mgmt_class = IB_MGMT_CLASS_SUBN_ADM;
	mad->mad_hdr.class_version = IB_SA_CLASS_VERSION;
	mad->mad_hdr.method = question->method;
	mad->mad_hdr.tid = cpu_to_be64((u64)channel->agent->hi_tid << 32 | tid);
	mad->mad_hdr.attr_id = cpu_to_be16(question->attribute);
	mad->sa_hdr.comp_mask = question->mask;
	memcpy(mad->data, question->record, sizeof(question->record));
}

/* A packet that the underlay refuses puts rxe's QP1 in error, for all its users. */
static bool ipor_mad_can_leave(const struct ipor_link *link)
{
	struct net_device *underlay = link->config.underlay;

	return netif_running(underlay) && netif_carrier_ok(underlay) &&
	       ipor_has_ipv6_address(underlay, ipor_gid_addr(&link->view.gid));
}

/* Without a @request, no reply is awaited. */
static int ipor_mad_post(struct ipor_mad_channel *channel,
			 const struct ipor_mad_question *question,
			 struct ipor_mad_request *request)
{
	struct ib_mad_send_buf *buf;
	int err;

	lockdep_assert_held(&channel->lock);
	if (!ipor_mad_can_leave(channel->link))
		return -ENETDOWN;

	buf = ib_create_send_mad(channel->agent, 1, channel->link->view.pkey_index,
				 0, IB_MGMT_SA_HDR, IB_MGMT_SA_DATA, GFP_KERNEL,
				 IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		return -ENOMEM;

	buf->ah = ipor_mad_create_ah(channel);
	if (IS_ERR(buf->ah)) {
		err = -ENOMEM;
		goto free_mad;
	}

	ipor_mad_fill(channel, buf->mad, question);
	buf->context[0] = request;
	if (request) {
		buf->timeout_ms = IPOR_MAD_TIMEOUT_MS;
		buf->retries = IPOR_MAD_RETRIES;
	}
	if (ib_post_send_mad(buf, NULL)) {
		err = -EIO;
		goto destroy_ah;
	}
	if (request) {
		request->posted = buf;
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
	const struct in6_addr *sa = &request->channel->link->config.sa;

	if (received->wc->byte_len < sizeof(struct ib_grh) + sizeof(struct ib_sa_mad) ||
	    memcmp(&received->recv_buf.grh->sgid, sa, sizeof(*sa)))
		return -EPROTO;
	return ipor_sa_check_reply((struct ib_sa_mad *)received->recv_buf.mad,
				   request->question.attribute);
}

static void ipor_mad_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
			      struct ib_mad_recv_wc *received)
{
	struct ipor_mad_request *request = buf ? buf->context[0] : NULL;

	if (request) {
		int err = ipor_mad_check(request, received);

		request->answered(request, err, (struct ib_sa_mad *)received->recv_buf.mad);
		buf->context[1] = request;
	}
	ib_free_recv_mad(received);
}

/* Comes after any reply, and is the last that ib_mad says of @buf. */
static void ipor_mad_finished(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct ipor_mad_channel *channel = agent->context;
	struct ib_mad_send_buf *buf = wc->send_buf;
	struct ipor_mad_request *request = buf->context[0];
	bool had_reply = buf->context[1];

	if (request) {
		if (!had_reply)
			request->answered(request, -ETIMEDOUT, NULL);
		mutex_lock(&channel->lock);
		request->posted = NULL;
		complete(&request->idle);
		mutex_unlock(&channel->lock);
	}
	rdma_destroy_ah(buf->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(buf);
}

static void ipor_mad_routed(int err, struct sockaddr *source,
			    struct rdma_dev_addr *route, void *context)
{
	struct ipor_mad_request *request = context;
	struct ipor_mad_channel *channel = request->channel;

	if (err) {
		request->answered(request, -EHOSTUNREACH, NULL);
		return;
	}

	mutex_lock(&channel->lock);
	memcpy(channel->next_hop, route->dst_dev_addr, ETH_ALEN);
	channel->hop_limit = route->hoplimit;
	err = ipor_mad_post(channel, &request->question, request);
	mutex_unlock(&channel->lock);
	if (err)
		request->answered(request, err, NULL);
}

/* Each request finds the next hop afresh, so the SA's address may move. */
int ipor_mad_ask(struct ipor_mad_request *request)
{
	const struct ipor_link *link = request->channel->link;

	/* The callbacks of an earlier round may not have returned yet. */
	ipor_mad_cancel(request);
	if (ipor_roce_route(link, &link->config.sa, &request->route, ipor_mad_routed, request))
		return -EHOSTUNREACH;
	return 0;
}

/* @request may still be answered during this call, but not after it. */
void ipor_mad_cancel(struct ipor_mad_request *request)
{
	struct ipor_mad_channel *channel = request->channel;
	bool posted;

	rdma_addr_cancel(&request->route);
	mutex_lock(&channel->lock);
	posted = request->posted;
	if (posted)
		ib_cancel_mad(request->posted);
	mutex_unlock(&channel->lock);
	if (posted)
		wait_for_completion(&request->idle);
}

/* Send once, by the last known next hop, and wait for nothing. */
void ipor_mad_tell(struct ipor_mad_channel *channel,
		   const struct ipor_mad_question *question)
{
	mutex_lock(&channel->lock);
	if (!is_zero_ether_addr(channel->next_hop))
		ipor_mad_post(channel, question, NULL);
	mutex_unlock(&channel->lock);
}

int ipor_mad_open(struct ipor_mad_channel *channel, struct ipor_link *link)
{
	channel->link = link;
	mutex_init(&channel->lock);
	atomic_set(&channel->tid, get_random_u32());
	channel->agent = ib_register_mad_agent(link->ibdev, link->port, IB_QPT_GSI,
					       NULL, 0, ipor_mad_finished,
					       ipor_mad_received, channel, 0);
	return PTR_ERR_OR_ZERO(channel->agent);
}

/* Waits until what ipor_mad_tell() posted has left. */
void ipor_mad_close(struct ipor_mad_channel *channel)
{
	ib_unregister_mad_agent(channel->agent);
	mutex_destroy(&channel->lock);
}
