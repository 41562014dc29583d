namespace dali {
void RegisterOperator(const char* name);                                         // in libdali.so
unsigned long start_index(unsigned long shard, unsigned long shards, unsigned long size);  // in libdali_operators.so
}
