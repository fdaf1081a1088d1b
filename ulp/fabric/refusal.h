/* SPDX-License-Identifier: GPL-2.0 */
/* Finds out why ib_sa reported a join as refused. */
#ifndef _IPOR_FABRIC_REFUSAL_H
#define _IPOR_FABRIC_REFUSAL_H

#include "fabric/mad.h"

struct ipor_inquiry {
	struct ipor_join	*join;
	struct work_struct	work;
	bool			registered;	/* @agent */
	struct ipor_mad_agent	agent;
	struct ipor_mad_channel	channel;
	struct ipor_mad_request	request;
};

void ipor_inquiry_init(struct ipor_inquiry *inquiry, struct ipor_join *join);
void ipor_inquiry_start(struct ipor_inquiry *inquiry);
void ipor_inquiry_end(struct ipor_inquiry *inquiry);

#endif /* _IPOR_FABRIC_REFUSAL_H */
