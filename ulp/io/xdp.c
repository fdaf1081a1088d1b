// SPDX-License-Identifier: GPL-2.0
/*
 * XDP. Receive buffers have no headroom, so that a 4096-byte frame fits a page.
 * A program therefore runs on a copy, and attaching one leaves the rings alone.
 */

#include <linux/bpf.h>
#include <linux/bpf_trace.h>
#include <linux/rtnetlink.h>

#include "io/xdp.h"

#if IPOR_HAVE_XDP

#define IPOR_XDP_POOL_SIZE	256
/* The largest IP packet that fits a page, with a program's headroom */
#define IPOR_XDP_LINEAR_MTU \
	(SKB_WITH_OVERHEAD(PAGE_SIZE) - XDP_PACKET_HEADROOM - IPOR_HARD_LEN)

struct ipor_xdp_queue {
	struct xdp_rxq_info	rxq;
	struct page_pool	*pool;
};

struct ipor_xdp {
	struct bpf_prog		*prog;
	unsigned int		nr_queues;
	struct ipor_xdp_queue	queues[];
};

static bool ipor_xdp_add_frags(struct ipor_xdp_queue *queue,
			       struct xdp_buff *buff,
			       const struct ipor_frame *frame)
{
	struct skb_shared_info *info = xdp_get_shared_info_from_buff(buff);
	struct page *page;
	u32 offset, len;

	info->nr_frags = 0;
	info->xdp_frags_size = frame->len - IPOR_XDP_LINEAR_MTU;
	xdp_buff_set_frags_flag(buff);
	for (offset = IPOR_XDP_LINEAR_MTU; offset < frame->len; offset += len) {
		page = page_pool_dev_alloc_pages(queue->pool);
		if (!page)
			return false;

		len = min_t(u32, frame->len - offset, PAGE_SIZE);
		ipor_frame_copy(frame, offset, page_address(page), len);
		__skb_fill_page_desc_noacc(info, info->nr_frags++, page, 0,
					   len);
		if (page_is_pfmemalloc(page))
			xdp_buff_set_frag_pfmemalloc(buff);
	}
	return true;
}

static bool ipor_xdp_fill(struct ipor_xdp_queue *queue, struct xdp_buff *buff,
			  const struct ipor_frame *frame)
{
	u32 linear = min_t(u32, frame->len, IPOR_XDP_LINEAR_MTU);
	struct page *page = page_pool_dev_alloc_pages(queue->pool);

	if (unlikely(!page))
		return false;

	xdp_init_buff(buff, PAGE_SIZE, &queue->rxq);
	xdp_prepare_buff(buff, page_address(page), XDP_PACKET_HEADROOM,
			 IPOR_HARD_LEN + linear, true);
	ipor_header_fill(buff->data, frame->proto, NULL);
	ipor_frame_copy(frame, 0, buff->data + IPOR_HARD_LEN, linear);
	if (linear == frame->len || ipor_xdp_add_frags(queue, buff, frame))
		return true;

	xdp_return_buff(buff);
	return false;
}

/* The skb starts after the link header. A failure leaves @frame as it was. */
static struct sk_buff *ipor_xdp_build_skb(struct net_device *dev,
					  struct xdp_frame *frame)
{
	const struct ipor_hard_header *header;
	struct sk_buff *skb;

	if (unlikely(!frame || frame->len <= IPOR_HARD_LEN))
		return NULL;

	header = frame->data;
	skb = xdp_build_skb_from_frame(frame, dev);
	if (unlikely(!skb))
		return NULL;

	/* xdp_build_skb_from_frame() has pulled an Ethernet header. */
	__skb_pull(skb, IPOR_HARD_LEN - ETH_HLEN);
	skb_reset_network_header(skb);
	skb->protocol = header->encap.proto;
	skb->pkt_type = PACKET_HOST;
	return skb;
}

/**
 * ipor_xdp_send() - transmit a frame
 * @dev: the link's netdev
 * @frame: starts with the stack's link header
 *
 * It becomes an skb, since it may have to wait for a path.
 *
 * Return: false if the frame is still the caller's.
 */
bool ipor_xdp_send(struct net_device *dev, struct xdp_frame *frame)
{
	unsigned int queue =
		smp_processor_id() % READ_ONCE(dev->real_num_tx_queues);
	struct netdev_queue *txq = netdev_get_tx_queue(dev, queue);
	struct sk_buff *skb;

	/* A flood that went on would keep the queue stopped for the stack. */
	if (unlikely(netif_xmit_stopped(txq)))
		return false;

	skb = ipor_xdp_build_skb(dev, frame);
	if (unlikely(!skb))
		return false;

	__skb_push(skb, IPOR_HARD_LEN);
	skb_set_queue_mapping(skb, queue);
	/* dev_direct_xmit() would not count a packet that it drops. */
	__netif_tx_lock_bh(txq);
	ipor_tx_resend(txq, skb);
	__netif_tx_unlock_bh(txq);
	return true;
}

/* The stack can give a program without xdp.frags any frame in one piece. */
static enum ipor_stat ipor_xdp_run_generic(struct bpf_prog *prog,
					   const struct ipor_frame *frame,
					   struct sk_buff **passed)
{
	struct sk_buff *skb = ipor_frame_build_skb(frame);

	if (unlikely(!skb))
		return IPOR_STAT_RX_NO_MEMORY;

	skb->protocol = frame->proto;
	skb_reset_network_header(skb);
	skb_set_mac_header(skb, -(int)IPOR_HARD_LEN);
	ipor_header_fill((void *)skb_mac_header(skb), frame->proto, NULL);
	if (do_xdp_generic(prog, &skb) == XDP_PASS)
		*passed = skb;
	return IPOR_STAT_RX_XDP_GENERIC;
}

/* Returns the counter for what became of @frame, and sets @skb if it passed. */
enum ipor_stat ipor_xdp_run(struct ipor_xdp *xdp, unsigned int queue,
			    const struct ipor_frame *frame,
			    struct sk_buff **skb)
{
	struct net_device *dev = xdp->queues[queue].rxq.dev;
	struct bpf_prog *prog = xdp->prog;
	struct xdp_buff buff;
	u32 action;

	if (unlikely(frame->len > IPOR_XDP_LINEAR_MTU &&
		     !prog->aux->xdp_has_frags))
		return ipor_xdp_run_generic(prog, frame, skb);
	if (unlikely(!ipor_xdp_fill(&xdp->queues[queue], &buff, frame)))
		return IPOR_STAT_RX_NO_MEMORY;

	action = bpf_prog_run_xdp(prog, &buff);
	switch (action) {
	case XDP_PASS:
		*skb = ipor_xdp_build_skb(dev,
					  xdp_convert_buff_to_frame(&buff));
		if (*skb)
			return IPOR_STAT_RX_XDP_PASS;
		break;
	case XDP_TX:
		if (ipor_xdp_send(dev, xdp_convert_buff_to_frame(&buff)))
			return IPOR_STAT_RX_XDP_TX;
		break;
	case XDP_REDIRECT:
		if (!xdp_do_redirect(dev, &buff, prog))
			return IPOR_STAT_RX_XDP_REDIRECT;
		break;
	case XDP_DROP:
		xdp_return_buff(&buff);
		return IPOR_STAT_RX_XDP_DROP;
	case XDP_ABORTED:
		break;
	default:
		bpf_warn_invalid_xdp_action(dev, prog, action);
	}

	trace_xdp_exception(dev, prog, action);
	xdp_return_buff(&buff);
	return IPOR_STAT_RX_XDP_ERROR;
}

static int ipor_xdp_queue_init(struct ipor_xdp_queue *queue,
			       struct net_device *dev, unsigned int index)
{
	struct page_pool_params params = {
		.pool_size	= IPOR_XDP_POOL_SIZE,
		.nid		= NUMA_NO_NODE,
	};
	int err;

	compat_pool_set_netdev(&params, dev);
	queue->pool = page_pool_create(&params);
	if (IS_ERR(queue->pool))
		return PTR_ERR(queue->pool);

	err = xdp_rxq_info_reg(&queue->rxq, dev, index, 0);
	if (err)
		goto destroy_pool;

	err = xdp_rxq_info_reg_mem_model(&queue->rxq, MEM_TYPE_PAGE_POOL,
					 queue->pool);
	if (err)
		goto unregister_rxq;
	return 0;

unregister_rxq:
	xdp_rxq_info_unreg(&queue->rxq);
destroy_pool:
	page_pool_destroy(queue->pool);
	return err;
}

static void ipor_xdp_destroy(struct ipor_xdp *xdp)
{
	unsigned int i;

	for (i = 0; i < xdp->nr_queues; i++) {
		xdp_rxq_info_unreg(&xdp->queues[i].rxq);
		page_pool_destroy(xdp->queues[i].pool);
	}
	kvfree(xdp);
}

static struct ipor_xdp *ipor_xdp_create(struct ipor_io *io,
					struct bpf_prog *prog)
{
	struct net_device *dev = io->ctx->dev;
	unsigned int count = io->nr_queues;
	struct ipor_xdp *xdp;
	int err;

	xdp = kvzalloc(struct_size(xdp, queues, count), GFP_KERNEL);
	if (!xdp)
		return ERR_PTR(-ENOMEM);

	xdp->prog = prog;
	for (; xdp->nr_queues < count; xdp->nr_queues++) {
		err = ipor_xdp_queue_init(&xdp->queues[xdp->nr_queues], dev,
					  xdp->nr_queues);
		if (err) {
			ipor_xdp_destroy(xdp);
			return ERR_PTR(err);
		}
	}
	return xdp;
}

/**
 * ipor_xdp_set() - attach, replace or detach a program
 * @io: the link's queues
 * @prog: the new one, whose reference this takes on success; or NULL
 *
 * Context: RTNL.
 * Return: 0, or a negative errno.
 */
int ipor_xdp_set(struct ipor_io *io, struct bpf_prog *prog)
{
	struct ipor_xdp *xdp = prog ? ipor_xdp_create(io, prog) : NULL;

	if (IS_ERR(xdp))
		return PTR_ERR(xdp);

	xdp = rcu_replace_pointer(io->xdp, xdp, lockdep_rtnl_is_held());
	if (xdp) {
		synchronize_net();
		bpf_prog_put(xdp->prog);
		ipor_xdp_destroy(xdp);
	}
	return 0;
}

#endif /* IPOR_HAVE_XDP */
