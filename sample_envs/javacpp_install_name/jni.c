int TF_NewSession(void);
int TF_LoadSessionFromSavedModel(void);

int Java_org_bytedeco_javacpp_tensorflow_load(void) { return TF_NewSession() + TF_LoadSessionFromSavedModel(); }
