// SPDX-License-Identifier: GPL-2.0
/*
 * Paces joins and path queries, and retries them. Only a link's worker calls
 * these functions, except for ipor_request_answered().
 */

#include "dest/request.h"

/* Is the backoff over? If not, @dest is serviced when it is. */
static bool ipor_request_may_retry(struct ipor_request *request,
				   struct ipor_dest *dest)
{
	if (ipor_backoff_is_over(&request->backoff))
		return true;

	mod_timer(&dest->timer, READ_ONCE(request->backoff.until));
	return false;
}

/* Lengthen the backoff, up to @limit, and service @dest at its end. */
void ipor_request_back_off(struct ipor_request *request, struct ipor_dest *dest,
			   unsigned long limit)
{
	spin_lock_bh(&request->lock);
	ipor_backoff_extend(&request->backoff, IPOR_FIRST_BACKOFF, limit);
	mod_timer(&dest->timer, request->backoff.until);
	spin_unlock_bh(&request->lock);
}

void ipor_request_reset_backoff(struct ipor_request *request)
{
	spin_lock_bh(&request->lock);
	ipor_backoff_reset(&request->backoff);
	spin_unlock_bh(&request->lock);
}

/*
 * Returns true if @dest is to ask the fabric now. Otherwise a try is under way
 * already, or @dest is serviced again when the backoff and its class allow one.
 */
bool ipor_request_begin(struct ipor_request *request, struct ipor_dest *dest,
			enum ipor_request_class class)
{
	struct ipor_dest_table *table = dest->list->table;

	if (READ_ONCE(request->sender) ||
	    !ipor_request_may_retry(request, dest))
		return false;
	if (table->unanswered[class] >= table->max_unanswered) {
		ipor_dest_await_room(dest, class);
		return false;
	}

	/* Another link's worker may be asking for the same path. */
	spin_lock_bh(&request->lock);
	if (!request->sender)
		WRITE_ONCE(request->sender, dest);
	spin_unlock_bh(&request->lock);
	if (!ipor_request_is_from(request, dest))
		return false;

	request->class = class;
	request->unanswered = true;
	table->unanswered[class]++;
	return true;
}

/* From the fabric's callback, once the owner has stored the answer */
void ipor_request_answered(struct ipor_request *request)
{
	spin_lock_bh(&request->lock);
	request->answered = true;
	ipor_dest_schedule(request->sender);
	spin_unlock_bh(&request->lock);
}

/* Is there a new answer, or an unapplied one whose backoff is over? */
bool ipor_request_poll(struct ipor_request *request)
{
	bool answered;

	spin_lock_bh(&request->lock);
	answered = request->answered;
	request->answered = false;
	spin_unlock_bh(&request->lock);

	return answered || (request->unapplied &&
			    ipor_request_may_retry(request, request->sender));
}

static void ipor_request_make_room(struct ipor_request *request)
{
	if (request->unanswered)
		request->sender->list->table->unanswered[request->class]--;
	request->unanswered = false;
}

static enum ipor_error ipor_request_error(int fabric_err, int local_err)
{
	switch (fabric_err) {
	case 0:
		return local_err == -EMSGSIZE ? IPOR_ERROR_MTU_TOO_LARGE :
						IPOR_ERROR_NO_RESOURCES;
	case -ENETRESET:
		/* A new SM only asks its members to join again. */
		return IPOR_ERROR_NONE;
	case -EINVAL:
		return IPOR_ERROR_REFUSED;
	case -ENOMEM:
		return IPOR_ERROR_NO_RESOURCES;
	default:
		return IPOR_ERROR_NO_ANSWER;
	}
}

/**
 * ipor_request_complete() - take the outcome of an answer that was polled
 * @request: the request
 * @fabric_err: the answer's errno, or 0 if it is a grant
 * @local_err: why this host could not use a grant, or 0
 *
 * After a failure the request backs off, and the caller must end the try unless
 * it is now unapplied. After a success the backoff is the caller's business.
 *
 * Return: the error to show to users.
 */
enum ipor_error ipor_request_complete(struct ipor_request *request,
				      int fabric_err, int local_err)
{
	struct ipor_ctx *ctx = request->sender->list->table->ctx;
	unsigned long limit = IPOR_BACKOFF_SILENT;
	enum ipor_error error;

	ipor_request_make_room(request);
	if (!fabric_err && !local_err) {
		request->unapplied = false;
		return IPOR_ERROR_NONE;
	}

	error = ipor_request_error(fabric_err, local_err);
	if (error && !request->unapplied)
		ipor_count(ctx, request->class == IPOR_REQUEST_GROUP ?
				IPOR_STAT_JOIN_FAILURES :
				IPOR_STAT_PATH_FAILURES);
	request->unapplied = !fabric_err && error == IPOR_ERROR_NO_RESOURCES;

	if (error == IPOR_ERROR_REFUSED || error == IPOR_ERROR_MTU_TOO_LARGE)
		limit = IPOR_BACKOFF_REFUSED;
	ipor_request_back_off(request, request->sender, limit);
	return error;
}

/* End a try that the fabric will answer no more. An unpolled answer is void. */
void ipor_request_end(struct ipor_request *request)
{
	ipor_request_make_room(request);
	request->unapplied = false;

	spin_lock_bh(&request->lock);
	request->answered = false;
	WRITE_ONCE(request->sender, NULL);
	spin_unlock_bh(&request->lock);
}
