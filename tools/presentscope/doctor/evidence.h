/* Tells what the kernel and the sensors offer for naming the causes of hitches, and how to get
 * more. */
#ifndef PRESENTSCOPE_DOCTOR_EVIDENCE_H
#define PRESENTSCOPE_DOCTOR_EVIDENCE_H

/* Nothing that it finds is a problem: apps are measured all the same. */
void check_evidence(void);

#endif
