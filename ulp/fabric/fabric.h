/* SPDX-License-Identifier: GPL-2.0 */
/* A fabric is where a link's groups and paths come from. */
#ifndef _IPOR_FABRIC_FABRIC_H
#define _IPOR_FABRIC_FABRIC_H

#include <rdma/ib_sa.h>

#include "uapi/if_ipor.h"

#define IPOR_JOIN_FULL		0x1
#define IPOR_JOIN_SEND_ONLY	0x8

struct ipor_binding;

/**
 * struct ipor_join - one membership, from join() until leave()
 * @binding: the link's
 * @request: the record to ask for
 * @mask: the fields of @request that count
 * @broadcast: whether it is the link's broadcast group
 * @started: whether the fabric has taken the join
 * @cause: why the SA refused, which the fabric may set before it calls @done
 * @done: takes an answer; see &struct ipor_fabric. @sa_status is the MAD status
 *	with which the SA refused, if known. A membership may be answered again:
 *	with a changed record, or with -ENETRESET if it was lost.
 * @priv: the fabric's
 */
struct ipor_join {
	const struct ipor_binding	*binding;
	struct ib_sa_mcmember_rec	request;
	ib_sa_comp_mask			mask;
	bool				broadcast;
	bool				started;
	enum ipor_join_refusal		cause;
	void (*done)(struct ipor_join *join, int err, u16 sa_status,
		     const struct ib_sa_mcmember_rec *record);
	void				*priv;
};

/**
 * struct ipor_query - one path query, from resolve() until release()
 * @binding: the link's
 * @path: the request, and then the answer
 * @mask: the fields of the request that count
 * @next_hop_only: on RoCE, @path is an earlier answer, and only its MAC address
 *	and hop limit are in doubt
 * @started: whether the fabric has taken the query
 * @done: takes the answer; see &struct ipor_fabric
 * @priv: the fabric's
 */
struct ipor_query {
	const struct ipor_binding	*binding;
	struct sa_path_rec		path;
	ib_sa_comp_mask			mask;
	bool				next_hop_only;
	bool				started;
	void (*done)(struct ipor_query *query, int err);
	void				*priv;
};

/**
 * struct ipor_fabric - a way to join groups and find paths
 * @max_requests: how many requests of one class a link may leave unanswered
 * @open: optional; returns the binding's fabric_priv, or an ERR_PTR()
 * @close: undoes @open
 * @join: starts to join a group
 * @leave: ends a membership, or the wait for one
 * @resolve: starts a path query
 * @release: ends a query, answered or not
 *
 * Only the link's worker calls these, without RTNL. The binding's port_info is
 * constant from @open to @close.
 *
 * A @join or @resolve that returns 0 is answered within a few seconds, maybe
 * before it returns, from any context but a hard interrupt. Whatever the
 * answer, the caller then calls @leave or @release, after which no other
 * arrives. Retrying is the caller's business.
 *
 * An error, returned or answered, is -EINVAL if the SA refused, -ENOMEM if this
 * host is short of something, -EAGAIN if the SA is not known yet, and any other
 * if it did not answer.
 *
 * A join's record needs its Q_Key, MTU, rate, SL, traffic class, flow label,
 * hop limit and, on InfiniBand, MLID. A path must be complete enough for
 * ib_init_ah_attr_from_path() and ib_send_cm_req().
 */
struct ipor_fabric {
	unsigned int max_requests;
	void *(*open)(const struct ipor_binding *binding);
	void (*close)(const struct ipor_binding *binding);
	int (*join)(struct ipor_join *join);
	void (*leave)(struct ipor_join *join);
	int (*resolve)(struct ipor_query *query);
	void (*release)(struct ipor_query *query);
};

extern const struct ipor_fabric ipor_fabric_ib_sa;
extern const struct ipor_fabric ipor_fabric_local;
extern const struct ipor_fabric ipor_fabric_ipor_sa;

/* For the worker. Each start is answered through @done, even if it fails. */
void ipor_join_start(struct ipor_join *join, const struct in6_addr *mgid,
		     bool broadcast, u8 join_state);
void ipor_join_end(struct ipor_join *join);
void ipor_query_start(struct ipor_query *query, const struct in6_addr *dgid);
void ipor_query_end(struct ipor_query *query);

void ipor_ib_sa_register(void);
void ipor_ib_sa_unregister(void);

#endif /* _IPOR_FABRIC_FABRIC_H */
