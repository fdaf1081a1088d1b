// SPDX-License-Identifier: GPL-2.0
/*
 * Counts a program's work, and answers each line of its standard input:
 *
 *	b	Prints the bytes that have come so far.
 *	l	Prints how many latencies it has been given since the last "l", and
 *		their median and 99th percentile in nanoseconds.
 *
 * The program ends with its input, and so with the ssh that started it.
 */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "tally.h"

#define MAX_LATENCIES	1000000

static long long latencies[MAX_LATENCIES];
static atomic_long nr_latencies, nr_bytes;

void tally_bytes(long more)
{
	nr_bytes += more;
}

void tally_latency(long long ns)
{
	latencies[nr_latencies % MAX_LATENCIES] = ns;
	nr_latencies++;
}

static int compare(const void *a, const void *b)
{
	const long long *first = a, *second = b;

	return (*first > *second) - (*first < *second);
}

static void print_percentiles(long from, long to)
{
	long count = to - from < MAX_LATENCIES ? to - from : MAX_LATENCIES;
	long long *sorted = calloc(count + 1, sizeof(*sorted));

	if (!sorted)
		err(1, "calloc");
	for (long i = 0; i < count; i++)
		sorted[i] = latencies[(to - 1 - i) % MAX_LATENCIES];
	qsort(sorted, count, sizeof(*sorted), compare);
	printf("%ld %lld %lld\n", count, sorted[count / 2], sorted[count * 99 / 100]);
	free(sorted);
}

static void *answer(void *input)
{
	long reported = 0;
	char line[8];

	while (fgets(line, sizeof(line), input)) {
		long timed = nr_latencies;

		if (line[0] == 'b') {
			printf("%ld\n", atomic_load(&nr_bytes));
		} else {
			print_percentiles(reported, timed);
			reported = timed;
		}
	}
	exit(0);
}

void tally_start(void)
{
	pthread_t thread;

	setlinebuf(stdout);
	errno = pthread_create(&thread, NULL, answer, stdin);
	if (errno)
		err(1, "thread");
	puts("ready");
}
