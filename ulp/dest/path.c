// SPDX-License-Identifier: GPL-2.0
/*
 * A sign only makes a path stale. The next peer that needs it has its link send
 * the query, and the outcome goes to all of the path's peers. One backoff
 * bounds the queries: it grows when they fail, and when they find no change.
 */

#include <linux/etherdevice.h>

#include "dest/path.h"
#include "trace.h"

static const struct rhashtable_params ipor_path_params = {
	.head_offset		= offsetof(struct ipor_path, hash),
	.key_offset		= offsetof(struct ipor_path, key),
	.key_len		= sizeof(struct ipor_path_key),
	.automatic_shrinking	= true,
};

static struct rhashtable ipor_paths;
/* Guards changes to the table, and each path's list of peers. */
static DEFINE_MUTEX(ipor_paths_lock);

static void ipor_path_make_key(const struct ipor_binding *binding,
			       const struct in6_addr *dgid,
			       struct ipor_path_key *key)
{
	memset(key, 0, sizeof(*key));
	key->port = binding->ctx->port;
	key->sgid_attr = binding->port_info.gid_attr;
	key->sgid = *ipor_gid_addr(&binding->port_info.gid);
	key->dgid = *dgid;
	key->sa = binding->config->sa;
	key->pkey = binding->port_info.pkey;
	key->traffic_class = binding->record.traffic_class;
	key->sl = binding->record.sl;
	key->mtu = binding->record.mtu;
}

/* Under RCU or ipor_paths_lock */
struct ipor_path *ipor_path_find(const struct ipor_binding *binding,
				 const struct in6_addr *dgid)
{
	struct ipor_path_key key;

	ipor_path_make_key(binding, dgid, &key);
	return rhashtable_lookup_fast(&ipor_paths, &key, ipor_path_params);
}

/* Make @path stale. Of a steady run of signs only the first ends a backoff. */
void ipor_path_suspect(struct ipor_path *path, enum ipor_sign sign)
{
	static const unsigned long quiet[IPOR_NR_SIGNS] = {
		[IPOR_SIGN_LOCAL]	= 0,
		[IPOR_SIGN_EVIDENCE]	= IPOR_EVIDENCE_QUIET,
		[IPOR_SIGN_GUESS]	= IPOR_GUESS_QUIET,
	};

	spin_lock_bh(&path->request.lock);
	if (jiffies - path->signs_at[sign] >= quiet[sign])
		ipor_backoff_reset(&path->request.backoff);
	path->signs_at[sign] = jiffies;

	if (sign != IPOR_SIGN_GUESS)
		path->only_guessed = false;
	else if (path->state == IPOR_PATH_VALID)
		path->only_guessed = true;
	WRITE_ONCE(path->state, IPOR_PATH_STALE);
	spin_unlock_bh(&path->request.lock);
}

/* Do two records for one GID send packets the same way? */
bool ipor_path_equal(struct sa_path_rec *a, struct sa_path_rec *b)
{
	if (a->sl != b->sl || a->rate != b->rate || a->mtu != b->mtu ||
	    a->hop_limit != b->hop_limit ||
	    a->traffic_class != b->traffic_class ||
	    memcmp(&a->sgid, &b->sgid, sizeof(a->sgid)))
		return false;
	if (sa_path_is_roce(a))
		return ether_addr_equal_unaligned(a->roce.dmac, b->roce.dmac);
	return sa_path_get_dlid(a) == sa_path_get_dlid(b) &&
	       sa_path_get_slid(a) == sa_path_get_slid(b);
}

static void ipor_path_answered(struct ipor_query *query, int err)
{
	struct ipor_path *path = container_of(query, struct ipor_path, query);

	path->err = err;
	ipor_request_answered(&path->request);
}

/* Have the link of @dest query a stale path, as soon as it may. */
void ipor_path_ask(struct ipor_path *path, const struct ipor_binding *binding,
		   struct ipor_dest *dest, enum ipor_request_class class)
{
	struct ipor_query *query = &path->query;

	if (READ_ONCE(path->state) != IPOR_PATH_STALE ||
	    !ipor_request_begin(&path->request, dest, class))
		return;

	memset(query, 0, sizeof(*query));
	query->binding = binding;
	query->done = ipor_path_answered;

	spin_lock_bh(&path->request.lock);
	WRITE_ONCE(path->state, IPOR_PATH_ASKING);
	WRITE_ONCE(path->asked_at, jiffies);
	/* What ARP hides on RoCE is a MAC address, which no SA knows. */
	query->next_hop_only = path->only_guessed &&
			       !ipor_binding_has_lids(binding);
	spin_unlock_bh(&path->request.lock);

	if (query->next_hop_only)
		query->path = path->record;
	ipor_query_start(query, &path->key.dgid);
}

/* A path that the query has not made valid stays stale. */
static void ipor_path_end_query(struct ipor_path *path)
{
	ipor_query_end(&path->query);

	spin_lock_bh(&path->request.lock);
	if (path->state == IPOR_PATH_ASKING)
		WRITE_ONCE(path->state, IPOR_PATH_STALE);
	spin_unlock_bh(&path->request.lock);
	ipor_request_end(&path->request);
}

/* Returns -EPROTO if the answer is of no use to any host. */
static int ipor_path_apply(struct ipor_path *path)
{
	struct sa_path_rec *record = &path->query.path;
	struct ipor_ctx *ctx = path->query.binding->ctx;
	unsigned long limit = IPOR_RECHECK_LIMIT;
	struct ipor_ah *ah = NULL;
	struct rdma_ah_attr attr;

	if (!path->ah || !ipor_path_equal(&path->record, record) ||
	    path->record.flow_label != record->flow_label) {
		if (ipor_verb(ctx, ib_init_ah_attr_from_path, ctx->ibdev,
			      ctx->port->num, record, &attr,
			      path->key.sgid_attr))
			return -EPROTO;

		ah = ipor_ah_create(ctx, &attr);
		rdma_destroy_ah_attr(&attr);
		if (IS_ERR(ah))
			return PTR_ERR(ah);
	}

	/* Such checks load no SA, and so need not grow rare. */
	if (path->query.next_hop_only)
		limit = IPOR_RECHECK_FIRST;

	spin_lock_bh(&path->request.lock);
	path->record = *record;
	WRITE_ONCE(path->lid, be32_to_cpu(sa_path_get_dlid(record)));
	if (ah) {
		swap(path->ah, ah);
		ipor_backoff_reset(&path->request.backoff);
	} else {
		ipor_backoff_extend(&path->request.backoff, IPOR_RECHECK_FIRST,
				    limit);
	}
	if (path->state == IPOR_PATH_ASKING)
		WRITE_ONCE(path->state, IPOR_PATH_VALID);
	spin_unlock_bh(&path->request.lock);

	ipor_ah_put(ah);
	return 0;
}

/* Have all peers serviced. With @lost, their packets have nothing to await. */
static void ipor_path_tell_peers(struct ipor_path *path, enum ipor_error error,
				 bool lost)
{
	struct ipor_dest *dest;

	lockdep_assert_held(&ipor_paths_lock);
	list_for_each_entry(dest, &path->peers, path_node) {
		ipor_dest_set_error(dest, error);
		if (lost)
			ipor_dest_drop_held(dest);
		ipor_dest_schedule(dest);
		cond_resched();
	}
}

/* Act on the answer, if there is one and it was @dest that asked. */
void ipor_path_take_answer(struct ipor_path *path, struct ipor_dest *dest)
{
	struct ipor_request *request = &path->request;
	enum ipor_error error;
	int err = 0;
	bool lost;

	if (!ipor_request_is_from(request, dest) || !ipor_request_poll(request))
		return;

	if (!path->err)
		err = ipor_path_apply(path);
	if (err == -EPROTO)
		path->err = err;
	trace_ipor_path(dest->list->table->ctx->dev, &dest->key,
			path->err ? path->err : err);

	/*
	 * The SA refuses a port that is down. Only a packet asks again, and the
	 * port may be up by then, so that pause stays short.
	 */
	lost = !path->ah;
	if (lost && path->err == -EINVAL)
		ipor_request_reset_backoff(request);
	error = ipor_request_complete(request, path->err, err);
	if (!request->unapplied)
		ipor_path_end_query(path);

	mutex_lock(&ipor_paths_lock);
	ipor_path_tell_peers(path, error, lost);
	mutex_unlock(&ipor_paths_lock);
}

/**
 * ipor_path_read() - fetch the answer that a peer is to use
 * @path: the path
 * @dest: one of its peers
 * @record: gets the answer
 *
 * A peer's first packets wait for a stale path's query. They stop waiting once
 * the path has a backoff: the SA may be away, and a doubtful path beats none.
 *
 * Return: the address handle with a reference, or NULL if the peer must wait.
 */
struct ipor_ah *ipor_path_read(struct ipor_path *path,
			       const struct ipor_dest *dest,
			       struct sa_path_rec *record)
{
	struct ipor_ah *ah = NULL;
	bool wait;

	spin_lock_bh(&path->request.lock);
	wait = !ipor_dest_is_resolved(dest) && path->state != IPOR_PATH_VALID &&
	       !path->request.backoff.delay;
	if (path->ah && !wait) {
		ah = ipor_ah_get(path->ah);
		*record = path->record;
	}
	spin_unlock_bh(&path->request.lock);
	return ah;
}

static struct ipor_path *ipor_path_create(const struct ipor_binding *binding,
					  const struct in6_addr *dgid)
{
	struct ipor_path *path;

	path = kzalloc(sizeof(*path), GFP_KERNEL);
	if (!path)
		return NULL;

	path->state = IPOR_PATH_STALE;
	spin_lock_init(&path->request.lock);
	INIT_LIST_HEAD(&path->peers);
	ipor_path_make_key(binding, dgid, &path->key);
	if (rhashtable_insert_fast(&ipor_paths, &path->hash,
				   ipor_path_params)) {
		kfree(path);
		return NULL;
	}
	return path;
}

/**
 * ipor_path_get() - add a new peer to the path to its port
 * @binding: the link's binding
 * @dest: the peer
 * @max_age: an answer that was asked for this many jiffies ago is stale
 *
 * Return: the path, which lasts until ipor_path_put(), or NULL without memory.
 */
struct ipor_path *ipor_path_get(const struct ipor_binding *binding,
				struct ipor_dest *dest, unsigned long max_age)
{
	struct ipor_path *path;

	mutex_lock(&ipor_paths_lock);
	path = ipor_path_find(binding, &dest->key.gid);
	if (!path)
		path = ipor_path_create(binding, &dest->key.gid);
	else if (jiffies - READ_ONCE(path->asked_at) >= max_age)
		ipor_path_suspect(path, IPOR_SIGN_LOCAL);
	else if (!ipor_binding_has_lids(binding))
		/* The port may have come back with another MAC address. */
		ipor_path_suspect(path, IPOR_SIGN_EVIDENCE);
	if (path)
		list_add_tail(&dest->path_node, &path->peers);
	mutex_unlock(&ipor_paths_lock);
	return path;
}

/* This waits for a query that @dest has sent, and lets another peer ask. */
void ipor_path_put(struct ipor_path *path, struct ipor_dest *dest)
{
	bool was_asking = ipor_request_is_from(&path->request, dest);

	if (was_asking)
		ipor_path_end_query(path);

	mutex_lock(&ipor_paths_lock);
	list_del(&dest->path_node);
	if (list_empty(&path->peers)) {
		rhashtable_remove_fast(&ipor_paths, &path->hash,
				       ipor_path_params);
		ipor_ah_put(path->ah);
		kfree_rcu(path, rcu);
	} else if (was_asking) {
		ipor_path_tell_peers(path, IPOR_ERROR_NONE, false);
	}
	mutex_unlock(&ipor_paths_lock);
}

bool ipor_path_is_shared(struct ipor_path *path)
{
	bool shared;

	mutex_lock(&ipor_paths_lock);
	shared = !list_is_singular(&path->peers);
	mutex_unlock(&ipor_paths_lock);
	return shared;
}

int ipor_paths_init(void)
{
	return rhashtable_init(&ipor_paths, &ipor_path_params);
}

void ipor_paths_exit(void)
{
	rhashtable_destroy(&ipor_paths);
}
