#include "dali.h"

unsigned long CustomReader(unsigned long size) {
    dali::RegisterOperator("CustomReader");
    return dali::start_index(0, 1, size);
}
