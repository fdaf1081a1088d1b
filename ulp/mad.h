/* SPDX-License-Identifier: GPL-2.0 */
/* SA requests from a RoCE port's QP1 to the address that the link was given. */
#ifndef _IPOR_MAD_H
#define _IPOR_MAD_H

#include <linux/completion.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_sa.h>

#define IPOR_MAD_RECORD_SIZE	64	/* a PathRecord, the larger of the two */

struct ipor_link;

struct ipor_mad_channel {
	struct ipor_link	*link;
	struct ib_mad_agent	*agent;
	atomic_t		tid;

	/* Guards these, and each request's @posted */
	struct mutex		lock;
	u8			next_hop[ETH_ALEN] __aligned(2);	/* zero until first found */
	u8			hop_limit;
};

struct ipor_mad_question {
	u8		method;
	u16		attribute;
	ib_sa_comp_mask	mask;
	u8		record[IPOR_MAD_RECORD_SIZE] __aligned(4);
};

struct ipor_mad_request {
	struct ipor_mad_channel		*channel;
	struct ipor_mad_question	question;
	/*
	 * Called once for each ipor_mad_ask() that succeeds, unless cancelled.
	 * It may sleep. @err is 0, or -EINVAL if the SA refused, and only then
	 * is there a @reply. Its header has been checked, but not its record.
	 */
	void (*answered)(struct ipor_mad_request *request, int err,
			 const struct ib_sa_mad *reply);

	/* Private to mad.c */
	struct rdma_dev_addr		route;
	struct ib_mad_send_buf		*posted;
	struct completion		idle;
};

int ipor_mad_open(struct ipor_mad_channel *channel, struct ipor_link *link);
void ipor_mad_close(struct ipor_mad_channel *channel);
int ipor_mad_ask(struct ipor_mad_request *request);
void ipor_mad_cancel(struct ipor_mad_request *request);
void ipor_mad_tell(struct ipor_mad_channel *channel,
		   const struct ipor_mad_question *question);

#endif /* _IPOR_MAD_H */
