#include "dali.h"

unsigned long dali::start_index(unsigned long shard, unsigned long shards, unsigned long size) {
    return size * shard / shards;
}
