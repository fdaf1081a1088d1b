/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_TALLY_H
#define BENCH_TALLY_H

void tally_start(void);
void tally_bytes(long more);
void tally_latency(long long ns);

#endif
