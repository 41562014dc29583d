#include "dali.h"

void dali::RegisterOperator(const char*) {}
