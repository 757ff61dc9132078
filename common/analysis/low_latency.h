/* What PRESENTSCOPE_LOW_LATENCY gained and cost, or what it would gain. */
#ifndef PRESENTSCOPE_ANALYSIS_LOW_LATENCY_H
#define PRESENTSCOPE_ANALYSIS_LOW_LATENCY_H

#include "analysis/summary.h"

struct low_latency_effect {
    size_t
        frames; /* those whose start it chose, and that have a latency. Without any, all is NAN */
    double latency; /* their mean, from present to display */
    double unheld;  /* the same of the few frames that it left alone before them */
    /* Of the refreshes that frames were started for; NAN if they were started for none. */
    double missed, refreshes;
};

struct low_latency_effect low_latency_effect(struct span span);

/* The most that it would save of the latency, which no compositor's deadline adds to; or NAN. */
double low_latency_prospect(const struct summary *summary);

#endif
