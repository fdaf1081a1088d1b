/* SPDX-License-Identifier: GPL-2.0 */
/* SA requests from a port's QP1: to ipor-sa on RoCE, and else to the SM. */
#ifndef _IPOR_FABRIC_MAD_H
#define _IPOR_FABRIC_MAD_H

#include <linux/completion.h>
#include <rdma/ib_mad.h>

#include "fabric/roce.h"

/* A PathRecord, which is larger than an MCMemberRecord */
#define IPOR_MAD_RECORD_SIZE	64

/* A port's, shared by its links */
struct ipor_mad_agent {
	struct ib_mad_agent	*ibagent;
	atomic_t		tid;
};

/* A link's way to its SA */
struct ipor_mad_channel {
	const struct ipor_binding	*binding;
	struct ipor_mad_agent		*agent;

	/* Guards the rest, and each request's @posted */
	struct mutex		lock;
	struct rdma_ah_attr	address;	/* port 0 until known */
	u16			pkey_index;
};

struct ipor_mad_message {
	u8		method;
	u16		attribute;
	ib_sa_comp_mask	mask;
	u8		record[IPOR_MAD_RECORD_SIZE] __aligned(4);
};

struct ipor_mad_request {
	struct ipor_mad_channel	*channel;
	struct ipor_mad_message	message;
	/*
	 * Called once for each ipor_mad_send() that succeeds, unless that is
	 * cancelled. It may sleep. There is a @reply only if @err is 0, or is
	 * -EINVAL because the SA refused. The reply's header has been checked,
	 * but not its record.
	 */
	void (*done)(struct ipor_mad_request *request, int err,
		     const struct ib_sa_mad *reply);

	/* Private to mad.c */
	struct rdma_dev_addr	route;
	struct ib_mad_send_buf	*posted;
	bool			awaited;	/* @idle will be completed */
	struct completion	idle;
};

int ipor_mad_agent_register(struct ipor_mad_agent *agent, struct ipor_ctx *ctx);
void ipor_mad_agent_unregister(struct ipor_mad_agent *agent);
void ipor_mad_channel_init(struct ipor_mad_channel *channel,
			   const struct ipor_binding *binding,
			   struct ipor_mad_agent *agent);
int ipor_mad_send(struct ipor_mad_request *request);
int ipor_mad_send_to_sm(struct ipor_mad_request *request);
void ipor_mad_cancel(struct ipor_mad_request *request);
void ipor_mad_send_once(struct ipor_mad_channel *channel,
			const struct ipor_mad_message *message);

#endif /* _IPOR_FABRIC_MAD_H */
