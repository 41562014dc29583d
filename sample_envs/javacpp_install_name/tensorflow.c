int TF_NewSession(void) { return 1; }

#ifndef OLD_RELEASE
int TF_LoadSessionFromSavedModel(void) { return 2; }
#endif
