/* The header has moved. This one remains until its last users include the new one. */
#include "replay/model/kernel_names.h"
