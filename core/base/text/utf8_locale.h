/* A locale of our own for UTF-8 text, so that the host program's does not matter. */
#pragma once
#include <locale.h>

/* Makes it the calling thread's. Returns the previous one, to give back to uselocale. */
locale_t tc_use_utf8_locale(void);
