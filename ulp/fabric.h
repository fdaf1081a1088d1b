/* SPDX-License-Identifier: GPL-2.0 */
/* Where a link's groups and paths come from. */
#ifndef _IPOR_FABRIC_H
#define _IPOR_FABRIC_H

#include <rdma/ib_sa.h>

struct ipor_link;

#define IPOR_JOIN_FULL		0x1
#define IPOR_JOIN_SEND_ONLY	0x8

/* One membership, from join() until leave() */
struct ipor_join {
	struct ipor_link		*link;
	struct ib_sa_mcmember_rec	request;
	ib_sa_comp_mask			mask;
	void				*priv;	/* the fabric's */
};

/* One path query, from resolve() until release() */
struct ipor_query {
	struct ipor_link	*link;
	struct sa_path_rec	path;	/* the request, then the answer */
	ib_sa_comp_mask		mask;
	void			*priv;	/* the fabric's */
	struct rdma_dev_addr	*hop;	/* for ipor_roce_resolve() */
};

/*
 * Only the link's worker calls these. It may sleep and does not hold RTNL.
 * The link's port view is constant from open() to close().
 *
 * A join() or resolve() that returns 0 is answered within a few seconds, maybe
 * before it returns, and is paired with leave() or release() whatever the
 * answer. Once those return, no further answer arrives. Retrying is the
 * caller's business.
 */
struct ipor_fabric {
	unsigned int turns;			/* unanswered requests of one rank */
	int (*open)(struct ipor_link *link);	/* optional */
	void (*close)(struct ipor_link *link);	/* optional */
	int (*join)(struct ipor_join *join);
	void (*leave)(struct ipor_join *join);
	int (*resolve)(struct ipor_query *query);
	void (*release)(struct ipor_query *query);
};

/*
 * Answers, from any context but a hard interrupt. @err is -EINVAL if the SA
 * refused, with its MAD status if that is known, and another error if it could
 * not be asked. A membership may be answered again later: with a changed
 * record, or with -ENETRESET if it was lost. A running link keeps its traffic
 * while it rejoins, unless its broadcast join is refused again and again.
 */
void ipor_join_done(struct ipor_join *join, int err, u16 sa_status,
		    const struct ib_sa_mcmember_rec *record);
void ipor_query_done(struct ipor_query *query, int err);

extern const struct ipor_fabric ipor_fabric_sa;
extern const struct ipor_fabric ipor_fabric_local;
extern const struct ipor_fabric ipor_fabric_mad;

void ipor_fabric_sa_init(void);
void ipor_fabric_sa_exit(void);

#endif /* _IPOR_FABRIC_H */
