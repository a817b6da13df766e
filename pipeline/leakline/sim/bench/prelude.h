// Comes before every file of a model. It is precompiled for all designs, and so has nothing of one.
#include "logs.h"
#include "savable.h"
#include "verilated_vcd_c.h"
