/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A path leads to a remote port. All peers on that port share it, with its
 * query and its address handle, whichever link of the local port has them.
 */
#ifndef _IPOR_DEST_PATH_H
#define _IPOR_DEST_PATH_H

#include "dest/request.h"

enum ipor_path_state {
	IPOR_PATH_STALE,	/* to be asked for when a peer next needs it */
	IPOR_PATH_ASKING,	/* and no sign has come since the query began */
	IPOR_PATH_VALID,
};

/* No event tells a host that a remote port has moved. These suggest it. */
enum ipor_sign {
	/* The SM has changed the local port, or the answer is old. */
	IPOR_SIGN_LOCAL,
	/* ARP has come from another LID, or a connection has failed. */
	IPOR_SIGN_EVIDENCE,
	/* ARP that shows no LID has come, or has had to be repeated. */
	IPOR_SIGN_GUESS,
	IPOR_NR_SIGNS,
};

/* All that a query's answer depends on. Its padding is hashed too. */
struct ipor_path_key {
	const struct ipor_port		*port;
	const struct ib_gid_attr	*sgid_attr;
	struct in6_addr			sgid;
	struct in6_addr			dgid;
	struct in6_addr			sa;
	u16				pkey;
	u8				traffic_class;
	u8				sl;
	u8				mtu;
};

/**
 * struct ipor_path - the way to a remote port, for as long as it has peers
 * @state: whether the last answer can be trusted
 * @request: the query's tries. Its lock guards @state and all down to @record.
 * @only_guessed: no sign but guesses has come since the path was valid
 * @signs_at: when the last sign of each kind came
 * @asked_at: when the last query began
 * @lid: from @record, or 0
 * @ah: made from @record, or NULL before the first answer
 * @record: the last answer, which stays in use while a new one is sought
 * @query: the current try, which belongs to the request's sender
 * @err: the fabric's answer to @query
 * @peers: by their path_node, under ipor_paths_lock
 * @key: names the path
 * @hash: in the table of all paths, under ipor_paths_lock
 * @rcu: senders and receivers find a path under RCU
 */
struct ipor_path {
	enum ipor_path_state	state;
	struct ipor_request	request;
	bool			only_guessed;
	unsigned long		signs_at[IPOR_NR_SIGNS];
	unsigned long		asked_at;
	u32			lid;
	struct ipor_ah		*ah;
	struct sa_path_rec	record;

	struct ipor_query	query;
	int			err;

	struct list_head	peers;
	struct ipor_path_key	key;
	struct rhash_head	hash;
	struct rcu_head		rcu;
};

int ipor_paths_init(void);
void ipor_paths_exit(void);

/* In any context but a hard interrupt */
struct ipor_path *ipor_path_find(const struct ipor_binding *binding,
				 const struct in6_addr *dgid);
void ipor_path_suspect(struct ipor_path *path, enum ipor_sign sign);
bool ipor_path_equal(struct sa_path_rec *a, struct sa_path_rec *b);

/* In the worker of the peer @dest */
struct ipor_path *ipor_path_get(const struct ipor_binding *binding,
				struct ipor_dest *dest, unsigned long max_age);
void ipor_path_put(struct ipor_path *path, struct ipor_dest *dest);
bool ipor_path_is_shared(struct ipor_path *path);
void ipor_path_ask(struct ipor_path *path, const struct ipor_binding *binding,
		   struct ipor_dest *dest, enum ipor_request_class class);
void ipor_path_take_answer(struct ipor_path *path, struct ipor_dest *dest);
struct ipor_ah *ipor_path_read(struct ipor_path *path,
			       const struct ipor_dest *dest,
			       struct sa_path_rec *record);

/* Should a peer that uses @path ask for it now? */
static inline bool ipor_path_is_due(const struct ipor_path *path)
{
	return READ_ONCE(path->state) == IPOR_PATH_STALE &&
	       !READ_ONCE(path->request.sender) &&
	       ipor_backoff_is_over(&path->request.backoff);
}

#endif /* _IPOR_DEST_PATH_H */
