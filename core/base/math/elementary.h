/* Elementary functions that give the same bits on every machine. Those of the C library do not:
 * it picks its code by the processor, and changes it between releases.
 *
 * These use only operations whose results IEEE 754 fixes. Each reduces its argument to a small
 * distance from a table's entry, and covers that distance with a Taylor series, in double-double
 * arithmetic. About 66 bits are right before the one rounding to a double. So a result that a
 * double can hold is exact, and nearly all others are the nearest double.
 *
 * Zeros, infinities and NaN are treated as in C. */
#pragma once

double tc_exp(double x);
double tc_log(double x);
double tc_log10(double x);
double tc_pow(double base, double exponent);
double tc_cbrt(double x);
double tc_hypot(double x, double y);

double tc_sin(double x);
double tc_cos(double x);
void tc_sincos(double x, double *sine, double *cosine);
double tc_tan(double x);
double tc_asin(double x);
double tc_acos(double x);
double tc_atan(double x);
double tc_atan2(double y, double x);
