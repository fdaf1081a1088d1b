// SPDX-License-Identifier: GPL-2.0
/*
 * Packets in time. A port sends one at a time, at its cable's rate. The switch
 * cuts through, and stops an adapter whose packets fill their share of its
 * memory, as InfiniBand's credits do.
 */
#include "hca.h"

#define SWITCH_BUFFER		(64 << 10)

/* LRH, BTH and both CRCs; DETH; and AETH or immediate data */
#define BASE_HEADERS		(8 + 12 + 4 + 2)
#define DATAGRAM_HEADER		8
#define WORD_HEADER		4

struct packet *packet_new(const struct headers *headers, size_t len)
{
	struct packet *packet = g_malloc(sizeof(*packet) + len);

	*packet = (struct packet){ .h = *headers, .len = len };
	return packet;
}

struct packet *packet_clone(const struct packet *packet)
{
	return g_memdup2(packet, sizeof(*packet) + packet->len);
}

static size_t wire_size(const struct packet *packet)
{
	const struct headers *h = &packet->h;
	size_t size = BASE_HEADERS + ROUND_UP(packet->len, 4);

	if (h->has_grh)
		size += sizeof(h->grh);
	if (h->type == UD_SEND)
		size += DATAGRAM_HEADER;
	if (h->has_immediate || h->type >= RC_ACK)
		size += WORD_HEADER;
	return size;
}

/* A cable's settings are those of the adapter at its end. */
static struct hca *cable_of(const struct port *port)
{
	return port->hca ?: port->peer->hca;
}

static void count(struct traffic *traffic, const struct packet *packet)
{
	traffic[is_multicast(packet)].packets++;
	traffic[is_multicast(packet)].bytes += wire_size(packet);
}

/* Data needs an active sender and an armed receiver; an SMP only a link. */
static bool carries(const struct port *port, const struct packet *packet, enum ibv_port_state state)
{
	return PORT_GET(port, state) >= (is_smp(packet) ? IBV_PORT_INIT : state);
}

static bool is_lost(struct hca *cable, const struct packet *packet)
{
	bool is_mad = packet->h.type == UD_SEND && packet->h.dqpn == 1;
	int ppm = cable->controls[is_mad ? CONTROL_MAD_LOSS_PPM : CONTROL_LOSS_PPM];

	if (!ppm || is_smp(packet) || g_rand_int_range(cable->loss, 0, MILLION) >= ppm)
		return false;
	cable->controls[COUNT_LOST]++;
	return true;
}

static void arrived(struct timeout *timeout)
{
	struct packet *packet = container_of(timeout, struct packet, arrival);
	struct port *port = packet->ingress;

	if (!carries(port, packet, IBV_PORT_ARMED) || is_lost(cable_of(port), packet)) {
		g_free(packet);
		return;
	}
	count(port->received, packet);
	if (port->hca)
		receive_packet(port->hca, packet);
	else
		switch_forward(packet);
}

static void looped_back(struct timeout *timeout)
{
	struct packet *packet = container_of(timeout, struct packet, arrival);

	receive_packet(packet->ingress->hca, packet);
}

static void loop_back(struct port *port, struct packet *packet, int64_t duration)
{
	packet->ingress = port;
	packet->arrival.expire = looped_back;
	timeout_start(&packet->arrival, duration);
}

static void left(struct timeout *timeout)
{
	struct port *port = container_of(timeout, struct port, busy);

	if (port->hca)
		send_packet_left(port->hca);
	wire_kick(port);
}

static void transmit(struct port *port, struct packet *packet)
{
	const u32 *cable = cable_of(port)->controls;
	int64_t duration = DIV_ROUND_UP(wire_size(packet) * 8000, cable[CONTROL_RATE_MBPS]);
	int64_t delay = cable[CONTROL_DELAY_NS];

	/* A fast cable cannot finish a packet that is still coming in by a slow one. */
	duration = MAX(duration, packet->tail_due - clock_now());
	port->busy.expire = left;
	timeout_start(&port->busy, duration);

	if (!carries(port, packet, IBV_PORT_ACTIVE) ||
	    packet->len > 128 << PORT_GET(port, neighbor_mtu)) {
		g_free(packet);
		return;
	}
	if (port->hca && port_has_lid(port, packet->h.dlid)) {
		loop_back(port, packet, duration);
		return;
	}
	if (port->hca && is_multicast(packet))
		loop_back(port, packet_clone(packet), duration);

	count(port->sent, packet);
	packet->blocked_qpn = 0;
	packet->ingress = port->peer;
	packet->tail_due = clock_now() + duration + delay;
	packet->arrival.expire = arrived;
	timeout_start(&packet->arrival, port->hca ? delay : duration + delay);
}

static void kick_adapter(struct port *port)
{
	struct packet *packet;

	if (timeout_pending(&port->busy) || port->peer->buffered >= SWITCH_BUFFER)
		return;
	packet = g_queue_pop_head(&port->queue) ?: send_next_packet(port->hca);
	if (packet) {
		packet->tail_due = 0;
		transmit(port, packet);
	}
}

static void kick_switch(struct port *port)
{
	struct packet *packet;
	struct port *ingress;

	if (timeout_pending(&port->busy) || g_queue_is_empty(&port->queue))
		return;
	packet = g_queue_pop_head(&port->queue);
	ingress = packet->ingress;
	ingress->buffered -= wire_size(packet);
	transmit(port, packet);
	if (ingress->peer)
		kick_adapter(ingress->peer);
}

/* Starts the port's next packet, if it has one and the wire is free. */
void wire_kick(struct port *port)
{
	if (port->hca)
		kick_adapter(port);
	else
		kick_switch(port);
}

/* On an adapter, such a packet goes ahead of those of the send queues. */
void wire_send(struct port *port, struct packet *packet)
{
	if (!port->hca)
		packet->ingress->buffered += wire_size(packet);
	g_queue_push_tail(&port->queue, packet);
	wire_kick(port);
}
