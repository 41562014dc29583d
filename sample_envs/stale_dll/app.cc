#include "tensorflow.h"

extern "C" int start() {
    tensorflow::ops::Placeholder input(tensorflow::Scope::Root(), tensorflow::DT_FLOAT);
    return 0;
}
