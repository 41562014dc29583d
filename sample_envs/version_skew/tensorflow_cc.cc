#include "../tensorflow/framework.h"

int RunSession(tensorflow::Graph* graph) {
#ifdef LATER_BRANCH
    tensorflow::PruneGraph(graph);
    tensorflow::OptimizeGraph(graph, true);
#else
    tensorflow::OptimizeGraph(graph);
#endif
    return tensorflow::NumNodes(*graph);
}
