#include "replay/base/progress_display.h"
